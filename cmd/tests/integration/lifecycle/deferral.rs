//! Rounds of `-allow-deferral` do what a careful user would do with `-target`, one block after the other.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::rngs::StdRng;

use super::project::Project;
use super::waiting::succeed;
use super::{engine, for_each_seed, reference};

const BLOCKS: usize = 6;
const KEY_SETS: [&str; 5] = ["a", "a-b", "b-c", "a-b-c", "c"];

/// A resource, or a module call around one. It refers only to blocks of lower numbers.
#[derive(Clone)]
struct Block {
    /// The block whose first object's `result` gives the keys. That is unknown until a change to it is applied.
    keyed_by: Option<usize>,
    /// The keys come by way of a data source, which has to wait for every change to that block.
    reads_keys: bool,
    is_module: bool,
    /// Which of [`KEY_SETS`] its objects have as their value.
    value: usize,
    generation: usize,
    /// Its objects are replaced with that block's first.
    replaced_with: Option<usize>,
    create_before_destroy: bool,
}

impl Block {
    fn random(number: usize, random: &mut StdRng) -> Self {
        let mut earlier = |odds| (number > 0 && random.random_bool(odds)).then(|| random.random_range(0..number));
        let (keyed_by, replaced_with) = (earlier(0.7), earlier(0.4));
        let (is_module, create_before_destroy) =
            (keyed_by.is_some() && random.random_bool(0.3), random.random_bool(0.25));
        Self {
            keyed_by,
            reads_keys: random.random_bool(0.3),
            is_module,
            value: random.random_range(0..KEY_SETS.len()),
            generation: 0,
            replaced_with,
            create_before_destroy,
        }
    }

    fn address(&self, number: usize) -> String {
        format!("{}.b{number}", if self.is_module { "module" } else { "test_object" })
    }

    fn source(&self, number: usize, all: &[Block], project: &Project) -> String {
        let first = |other: usize| match all[other].keyed_by {
            Some(_) => format!("values({})[0]", all[other].address(other)),
            None => all[other].address(other),
        };
        let mut keys = self.keyed_by.map(|other| format!("{}.result", first(other)));
        let mut reader = String::new();
        if let Some(source) = keys.as_mut().filter(|_| self.reads_keys) {
            reader = format!("data \"test_data\" \"b{number}\" {{\n name = \"keys\"\n value = {source}\n}}\n");
            *source = format!("data.test_data.b{number}.result");
        }
        let for_each = keys.map(|keys| format!("for_each = toset(split(\"-\", {keys}))"));
        let upstream = self.replaced_with.map(|other| format!("${{{}.id}}", first(other))).unwrap_or_default();
        let arguments = format!(
            "{}\n name = \"b{number}{}\"\n value = {:?}\n trigger = \"{}/{upstream}\"",
            for_each.unwrap_or_default(),
            if self.keyed_by.is_some() { "${each.key}" } else { "" },
            KEY_SETS[self.value],
            self.generation,
        );
        let lifecycle = format!("lifecycle {{ create_before_destroy = {} }}", self.create_before_destroy);
        if !self.is_module {
            return format!("{reader}resource \"test_object\" \"b{number}\" {{\n{arguments}\n{lifecycle}\n}}\n");
        }
        let names = ["name", "value", "trigger"];
        let [variables, passed] =
            [names.map(|it| format!("variable {it:?} {{}}\n")), names.map(|it| format!("{it} = var.{it}\n"))]
                .map(|it| it.concat());
        let outputs = ["id", "result"].map(|it| format!("output {it:?} {{ value = test_object.it.{it} }}\n")).concat();
        let module = format!("{variables}{outputs}resource \"test_object\" \"it\" {{\n{passed}{lifecycle}\n}}\n");
        project.write(&format!("b{number}/main.tf"), &module);
        format!("{reader}module \"b{number}\" {{\n source = \"./b{number}\"\n{arguments}\n}}\n")
    }
}

#[test]
fn rounds_end_as_a_sequence_of_targeted_runs_does() {
    for_each_seed(8, &[engine(), reference().unwrap_or_else(engine)], |projects, random| {
        let [in_rounds, by_hand] = projects else { unreachable!() };
        let mut blocks: Vec<_> = (0..BLOCKS).map(|number| Block::random(number, random)).collect();
        for edit in 0..3 {
            for project in projects {
                let sources = blocks.iter().enumerate().map(|(number, block)| block.source(number, &blocks, project));
                project.write("main.tf", &sources.collect::<String>());
                succeed(project, &["get"])?;
            }
            let before = in_rounds.state();
            let order = ["-order=resources", "-order=instances"][random.random_range(0..2)];
            succeed(in_rounds, &["apply", "-auto-approve", "-allow-deferral", order])?;
            for (number, block) in blocks.iter().enumerate() {
                succeed(by_hand, &["apply", "-auto-approve", &format!("-target={}", block.address(number))])?;
            }
            // A targeted run does not know what inherits create_before_destroy from the blocks that it leaves out.
            succeed(by_hand, &["apply", "-auto-approve"])?;
            succeed(in_rounds, &["plan", "-detailed-exitcode"])?;

            let (after, expected) = (in_rounds.state(), by_hand.state());
            if after != expected || !after.keys().eq(in_rounds.objects().keys()) {
                return Err(format!("edit {edit}: {after:#?} but {expected:#?}"));
            }
            let [changes, expected]: [BTreeSet<_>; 2] =
                [in_rounds, by_hand].map(|it| it.take_changes().into_iter().collect());
            let place = |it: &super::project::Stored| (it.address.clone(), it.attributes["trigger"].clone());
            let is_kept =
                |id: &String| before.get(id).is_none_or(|old| after.values().any(|new| place(new) == place(old)));
            if changes != expected || changes.iter().any(|change| change.action == "delete" && is_kept(&change.id)) {
                return Err(format!("edit {edit}: {changes:#?} but {expected:#?}"));
            }
            for _ in 0..3 {
                let block = &mut blocks[random.random_range(0..BLOCKS)];
                match random.random_bool(0.5) {
                    true => block.value = random.random_range(0..KEY_SETS.len()),
                    false => block.generation += 1,
                }
            }
        }
        Ok(())
    });
}
