//! Random configurations whose instances refer to one another by key, also into and out of module instances.
//!
//! Every block is in the root module or in `site`, which the root calls twice. Each value holds the ids that it refers
//! to, so a step that ran too early could not give the same state.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::project::Project;

#[derive(Clone, Copy, PartialEq)]
enum Keys {
    None,
    Count(usize),
    ForEach(usize),
}

#[derive(Clone, Copy)]
enum Form {
    Whole,
    OwnKey,
    FirstKey,
    ThroughLocal,
    DependsOn,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Object,
    Data,
    Call,
}

struct Block {
    kind: Kind,
    keys: Keys,
    /// To earlier blocks of the module, by position.
    links: Vec<(usize, Form)>,
    value: usize,
    trigger: usize,
    create_before_destroy: bool,
}

pub(super) struct Paired {
    root: Vec<Block>,
    site: Vec<Block>,
}

impl Paired {
    pub(super) fn random(random: &mut StdRng) -> Self {
        use Kind::{Call, Data, Object};
        let mut module = |kinds: &[Kind]| {
            let block = |(position, &kind): (usize, &Kind)| {
                let kind = if kind == Data && random.random_bool(0.5) { Object } else { kind };
                let (keys, links) = (Keys::random(random), links(position, random));
                Block { kind, keys, links, value: 0, trigger: 0, create_before_destroy: random.random_bool(0.15) }
            };
            kinds.iter().enumerate().map(block).collect()
        };
        Self { root: module(&[Object, Data, Object, Call, Call, Object]), site: module(&[Object, Data, Object]) }
    }

    pub(super) fn edit(&mut self, random: &mut StdRng) {
        let module = if random.random_bool(0.6) { &mut self.root } else { &mut self.site };
        let position = random.random_range(0..module.len());
        let block = &mut module[position];
        match random.random_range(0..6) {
            0 => block.value += 1,
            1 | 2 => block.trigger += 1,
            3 | 4 => block.keys = block.keys.resized(random),
            _ => block.links = links(position, random),
        }
    }

    /// The address of one of the root module's resources or calls.
    pub(super) fn target(&self, random: &mut StdRng) -> String {
        let position = random.random_range(0..self.root.len());
        address(&self.root[position], position)
    }

    pub(super) fn write(&self, project: &Project) {
        let root = text(&self.root, "root", "");
        let site = text(&self.site, "${var.name}", "${var.input}");
        let result = all_ids(self.site.last().unwrap(), self.site.len() - 1);
        project.write("main.tf", &root);
        let interface =
            format!("variable \"name\" {{}}\nvariable \"input\" {{}}\noutput \"result\" {{ value = {result} }}\n");
        project.write("site/main.tf", &(site + &interface));
    }
}

impl Keys {
    fn random(random: &mut StdRng) -> Self {
        [Self::None, Self::Count(0), Self::Count(0), Self::ForEach(0), Self::ForEach(0)]
            .choose(random)
            .unwrap()
            .resized(random)
    }

    fn resized(self, random: &mut StdRng) -> Self {
        let size = *[0, 1, 2, 2, 2, 3].choose(random).unwrap();
        match self {
            Self::None => Self::None,
            Self::Count(_) => Self::Count(size),
            Self::ForEach(_) => Self::ForEach(size),
        }
    }
}

fn links(position: usize, random: &mut StdRng) -> Vec<(usize, Form)> {
    use Form::{DependsOn, FirstKey, OwnKey, ThroughLocal, Whole};
    let forms = [Whole, OwnKey, OwnKey, OwnKey, OwnKey, FirstKey, ThroughLocal, DependsOn];
    let mut links = Vec::new();
    for target in 0..position {
        if random.random_bool(0.6) {
            links.push((target, *forms.choose(random).unwrap()));
        }
    }
    links
}

fn address(block: &Block, position: usize) -> String {
    match block.kind {
        Kind::Object => format!("test_object.b{position}"),
        Kind::Data => format!("data.test_data.b{position}"),
        Kind::Call => format!("module.b{position}"),
    }
}

fn attribute(block: &Block) -> &'static str {
    if block.kind == Kind::Object { "id" } else { "result" }
}

fn all_ids(block: &Block, position: usize) -> String {
    let (address, attribute) = (address(block, position), attribute(block));
    match block.keys {
        Keys::None => format!("{address}.{attribute}"),
        _ => format!("join(\",\", [for it in {address} : it.{attribute}])"),
    }
}

/// The keys of a `for_each` are numbers in quotes, so a key of either kind may name an instance of either kind.
fn text(blocks: &[Block], place: &str, input: &str) -> String {
    let mut text = String::new();
    for (position, block) in blocks.iter().enumerate() {
        let (repetition, key) = match block.keys {
            Keys::None => (String::new(), "0"),
            Keys::Count(count) => (format!("count = {count}"), "count.index"),
            Keys::ForEach(count) => (format!("for_each = {{ for n in range({count}) : n => n }}"), "each.key"),
        };
        let (mut ids, mut depends_on) = (if position == 0 { input.to_owned() } else { String::new() }, Vec::new());
        for &(number, form) in &block.links {
            let target = &blocks[number];
            let keyed = |key| format!("try({}[{key}].{}, \"none\")", address(target, number), attribute(target));
            let expression = match form {
                Form::DependsOn => {
                    depends_on.push(address(target, number));
                    continue;
                }
                Form::OwnKey if target.keys != Keys::None => keyed(key),
                Form::FirstKey if target.keys != Keys::None => keyed("\"0\""),
                Form::ThroughLocal => format!("local.b{number}"),
                _ => all_ids(target, number),
            };
            ids += &format!(" ${{{expression}}}");
        }
        let Block { value, trigger, create_before_destroy, .. } = block;
        let (heading, arguments) = match block.kind {
            Kind::Data => ("data \"test_data\"", format!("value = \"{value}{ids}\"")),
            Kind::Call => ("module", format!("source = \"./site\"\ninput = \"{value}{ids}\"")),
            Kind::Object => (
                "resource \"test_object\"",
                format!(
                    "value = \"{value}{ids}\"\ntrigger = \"{trigger}\"\n\
                     lifecycle {{ create_before_destroy = {create_before_destroy} }}"
                ),
            ),
        };
        let (depends_on, all) = (depends_on.join(", "), all_ids(block, position));
        text += &format!(
            "{heading} \"b{position}\" {{\n{repetition}\nname = \"{place}_b{position}_${{{key}}}\"\n{arguments}\n\
             depends_on = [{depends_on}]\n}}\nlocals {{ b{position} = {all} }}\n\n"
        );
    }
    text
}
