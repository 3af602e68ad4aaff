//! Tables of changes, each with the order that they must have.

use std::collections::BTreeSet;

use addrs::{AbsResourceInstance, DeposedKey};
use config::{Constants, Files, Loader, ModuleRequest};
use cty::Value;
use diag::Diagnostics;
use plan::Action::{self, Create, CreateThenDelete, Delete, DeleteThenCreate, NoOp, Update};
use plan::{Change, Order};
use provider::{PluginLauncher, PluginOptions};
use state::{Object, State};

use super::{Schedule, Step};
use crate::PlanOptions;
use crate::blueprint::{Blueprint, Extent};

/// Every resource is a `terraform_data`, which `@` stands for.
struct Case {
    rule: &'static str,
    /// The resources, by name, with their bodies. `module.m` is the call of a module, and `m/a` a resource in that.
    blocks: &'static [(&'static str, &'static str)],
    /// Each instance with its action and its stored object: the resources that it depended on, `late` if it had
    /// `create_before_destroy`, and `deposed` if it is.
    changes: &'static [(&'static str, Action, &'static str)],
    /// Chains of steps, where `+` is a put and `-` a delete. No other order may follow.
    order: &'static [&'static str],
}

const CHAIN: &[(&str, &str)] = &[("a", ""), ("b", "input = @a.id")];

const CASES: &[Case] = &[
    Case {
        rule: "puts follow references",
        blocks: CHAIN,
        changes: &[("a", Create, ""), ("b", Create, "")],
        order: &["+a +b"],
    },
    Case {
        rule: "also through a resource that has no change",
        blocks: &[("a", ""), ("b", "input = @a.id"), ("c", "input = @b.id")],
        changes: &[("a", Update, ""), ("b", NoOp, "a"), ("c", Update, "a b")],
        order: &["+a +c"],
    },
    Case {
        rule: "unrelated changes are not ordered",
        blocks: &[("a", ""), ("b", "")],
        changes: &[("a", DeleteThenCreate, ""), ("b", Create, ""), ("c", Delete, "")],
        order: &["-a +a"],
    },
    Case {
        rule: "a reference waits for every instance",
        blocks: &[("a", "count = 2"), ("b", "input = @a[*].id")],
        changes: &[("a[0]", Create, ""), ("a[1]", Create, ""), ("b", Create, "")],
        order: &["+a[0] +b", "+a[1] +b"],
    },
    Case {
        rule: "a constant key waits for its instance alone",
        blocks: &[("a", "count = 2"), ("b", "input = @a[1].id")],
        changes: &[("a[0]", Create, ""), ("a[1]", Create, ""), ("b", Create, "")],
        order: &["+a[1] +b"],
    },
    Case {
        rule: "deletes reverse the stored dependencies, though the blocks are gone",
        blocks: &[],
        changes: &[("a", Delete, ""), ("b", Delete, "a"), ("c", Delete, "a b")],
        order: &["-c -b -a"],
    },
    Case {
        rule: "deletes precede related puts",
        blocks: CHAIN,
        changes: &[("a", DeleteThenCreate, ""), ("b", DeleteThenCreate, "a")],
        order: &["-b -a +a +b"],
    },
    Case {
        rule: "a former dependent is updated after the delete",
        blocks: &[("b", "")],
        changes: &[("a", Delete, ""), ("b", Update, "a")],
        order: &["-a +b"],
    },
    Case {
        rule: "create_before_destroy puts the deletes last",
        blocks: CHAIN,
        changes: &[("a", CreateThenDelete, "late"), ("b", CreateThenDelete, "a late")],
        order: &["+a +b -b -a"],
    },
    Case {
        rule: "even for an object that is only removed",
        blocks: &[("b", "")],
        changes: &[("a", Delete, "late"), ("b", Update, "a")],
        order: &["+b -a"],
    },
    Case {
        rule: "a dependent is replaced between a late replacement's two steps",
        blocks: CHAIN,
        changes: &[("a", CreateThenDelete, "late"), ("b", DeleteThenCreate, "a")],
        order: &["-b +a +b -a"],
    },
    Case {
        rule: "a deposed object outlasts the update of its instance",
        blocks: &[("a", "")],
        changes: &[("a", Update, ""), ("a", Delete, "deposed")],
        order: &["+a -a"],
    },
    Case {
        rule: "two instances of one module are not linked",
        blocks: &[],
        changes: &[
            ("module.m[0].@a", Delete, ""),
            ("module.m[0].@b", Delete, "module.m.@a"),
            ("module.m[1].@a", Delete, ""),
            ("module.m[1].@b", Delete, "module.m.@a"),
        ],
        order: &["-module.m[0].b -module.m[0].a", "-module.m[1].b -module.m[1].a"],
    },
    Case {
        rule: "a stored flag gives way to the replacement that it is chained to",
        blocks: &[("a", "")],
        changes: &[("a", DeleteThenCreate, ""), ("b", Delete, "a late")],
        order: &["-b -a +a"],
    },
    Case {
        rule: "objects that have swapped their dependency are deleted in their old order",
        blocks: &[("a", "input = @b.id"), ("b", "")],
        changes: &[("a", DeleteThenCreate, "b"), ("b", DeleteThenCreate, "a")],
        order: &["-b -a +b +a"],
    },
];

const PAIRS: &[(&str, &str)] = &[("a", "count = 2"), ("b", "count = 2\ninput = @a[count.index].id")];

const BY_INSTANCE: &[Case] = &[
    Case {
        rule: "an instance waits for the one with its own key",
        blocks: PAIRS,
        changes: &[("a[0]", Create, ""), ("a[1]", Create, ""), ("b[0]", Create, ""), ("b[1]", Create, "")],
        order: &["+a[0] +b[0]", "+a[1] +b[1]"],
    },
    Case {
        rule: "also through an instance that has no change",
        blocks: &[PAIRS[0], PAIRS[1], ("c", "count = 2\ninput = @b[count.index].id")],
        changes: &[
            ("a[0]", Update, ""),
            ("a[1]", Update, ""),
            ("b[0]", NoOp, "a"),
            ("b[1]", NoOp, "a"),
            ("c[0]", Update, "a b"),
            ("c[1]", Update, "a b"),
        ],
        order: &["+a[0] +c[0]", "+a[1] +c[1]"],
    },
    Case {
        rule: "a constant key waits for nothing if its instance has no change",
        blocks: &[PAIRS[0], ("b", "input = @a[1].id")],
        changes: &[("a[0]", Update, ""), ("a[1]", NoOp, ""), ("b", Update, "a")],
        order: &[],
    },
    Case {
        rule: "a whole resource, a computed key and depends_on wait for every instance",
        blocks: &[
            PAIRS[0],
            ("b", "count = 1\ninput = @a[*].id[count.index]"),
            ("c", "count = 1\ninput = @a[count.index + 1].id"),
            ("d", "count = 1\ninput = @a[count.index].id\ndepends_on = [@a]"),
        ],
        changes: &[
            ("a[0]", Create, ""),
            ("a[1]", Create, ""),
            ("b[0]", Create, ""),
            ("c[0]", Create, ""),
            ("d[0]", Create, ""),
        ],
        order: &["+a[0] +b[0]", "+a[1] +b[0]", "+a[0] +c[0]", "+a[1] +c[0]", "+a[0] +d[0]", "+a[1] +d[0]"],
    },
    Case {
        rule: "instances of a module go their own ways, from their arguments to the users of their outputs",
        blocks: &[
            PAIRS[0],
            ("module.m", "count = 2\ninput = @a[count.index].id"),
            ("m/a", "input = var.input"),
            ("m/b", "depends_on = [@a]"),
            ("c", "count = 2\ninput = module.m[count.index].id"),
        ],
        changes: &[
            ("a[0]", Create, ""),
            ("a[1]", Create, ""),
            ("c[0]", Create, ""),
            ("c[1]", Create, ""),
            ("module.m[0].@a", Create, ""),
            ("module.m[0].@b", Create, ""),
            ("module.m[1].@a", Create, ""),
            ("module.m[1].@b", Create, ""),
        ],
        order: &["+a[0] +module.m[0].a +module.m[0].b +c[0]", "+a[1] +module.m[1].a +module.m[1].b +c[1]"],
    },
    Case {
        rule: "depends_on for a call waits for all its instances",
        blocks: &[("module.m", "count = 2\ninput = 1"), ("m/a", ""), ("c", "depends_on = [module.m]")],
        changes: &[("c", Create, ""), ("module.m[0].@a", Create, ""), ("module.m[1].@a", Create, "")],
        order: &["+module.m[0].a +c", "+module.m[1].a +c"],
    },
    Case {
        rule: "deletes keep their order",
        blocks: PAIRS,
        changes: &[
            ("a[0]", DeleteThenCreate, ""),
            ("a[1]", NoOp, ""),
            ("b[0]", NoOp, "a"),
            ("b[1]", DeleteThenCreate, "a"),
        ],
        order: &["-b[1] -a[0] +a[0]", "-a[0] +b[1]"],
    },
];

#[test]
fn changes_have_the_order_of_their_rule() {
    CASES.iter().for_each(|case| check(case, Order::Resources));
}

#[test]
fn ordering_by_instance_frees_only_what_is_not_referred_to() {
    CASES.iter().chain(BY_INSTANCE).for_each(|case| check(case, Order::Instances));
}

fn check(case: &Case, by: Order) {
    let links = case.order.iter().flat_map(|chain| chain.split(' ').zip(chain.split(' ').skip(1)));
    let expected = links.map(|(before, after)| (before.to_owned(), after.to_owned())).collect();
    assert_eq!(order(case, by), expected, "{}", case.rule);
}

fn files(case: &Case) -> Files {
    let (mut root, mut module) = (String::new(), "variable \"input\" {}\noutput \"id\" { value = @a.id }\n".to_owned());
    let resource = |name, body| format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n");
    for &(name, body) in case.blocks {
        match name.strip_prefix("m/") {
            Some(name) => module += &resource(name, body),
            None if name == "module.m" => root += &format!("module \"m\" {{\nsource = \"./m\"\n{body}\n}}\n"),
            None => root += &resource(name, body),
        }
    }
    let file = |(path, text): (&str, String)| (path.to_owned(), text.replace('@', "terraform_data.").as_bytes().into());
    Files::Memory([("main.tf", root), ("m/main.tf", module)].map(file).into())
}

fn address(name: &str) -> AbsResourceInstance {
    let name = if name.contains('@') { name.to_owned() } else { format!("@{name}") };
    name.replace('@', "terraform_data.").parse().unwrap()
}

/// Each pair of steps where the second waits for the first, and not by way of a third.
fn order(case: &Case, order: Order) -> BTreeSet<(String, String)> {
    let mut loader = Loader::new(files(case), Default::default());
    let constants = Constants::default();
    let mut diags = Diagnostics::new();
    let config = loader.load(".", &constants, &mut |request: &ModuleRequest, _: &mut _| request.local(), &mut diags);
    let (state, changes) = stored_and_planned(case);
    let launcher = PluginLauncher::new([], PluginOptions::default());
    let blueprint =
        Blueprint::build(&config, Extent { state: Some(&state), ..Extent::default() }, &launcher, &mut diags);
    let blueprint = blueprint.unwrap_or_else(|| panic!("{diags}"));
    let plan = plan::Plan { prior_state: state, changes, order, ..PlanOptions::default().empty_plan(&blueprint) };
    let graph = Schedule::new(&blueprint, &plan).unwrap_or_else(|cycle| panic!("{}: {cycle}", case.rule)).graph;

    let name = |node| match graph[node] {
        Step::Put(_, number) => Some(format!("+{}", plan.changes[number].address)),
        Step::Delete(_, number) => Some(format!("-{}", plan.changes[number].address)),
        Step::Object | Step::Split | Step::Part(..) | Step::Invoke(..) | Step::Gate => None,
    };
    let steps: Vec<_> =
        graph.ids().filter_map(|node| Some((node, name(node)?.replace("terraform_data.", "")))).collect();
    let precedes = |before, after: graph::NodeId| before != after && graph.downstream([before])[after.index()];
    let is_direct =
        |before, after| !steps.iter().any(|&(between, _)| precedes(before, between) && precedes(between, after));
    let pairs = steps.iter().flat_map(|before| steps.iter().map(move |after| (before, after)));
    let pairs = pairs.filter(|(before, after)| precedes(before.0, after.0) && is_direct(before.0, after.0));
    pairs.map(|(before, after)| (before.1.clone(), after.1.clone())).collect()
}

fn stored_and_planned(case: &Case) -> (State, Vec<Change>) {
    let provider = r#"provider["terraform.io/builtin/terraform"]"#.parse().unwrap();
    let (mut state, mut changes) = (State::default(), Vec::new());
    for &(name, action, stored) in case.changes {
        let (flags, dependencies): (Vec<_>, Vec<_>) =
            stored.split_whitespace().partition(|it| ["late", "deposed"].contains(it));
        let deposed: Option<DeposedKey> = flags.contains(&"deposed").then(|| 1.into());
        let object = Object {
            dependencies: dependencies.into_iter().map(|name| address(name).config()).collect(),
            create_before_destroy: flags.contains(&"late"),
            ..Object::default()
        };
        if action != Create {
            state.set_object(&address(name), deposed.as_ref(), &provider, Some(object.into()));
        }
        changes
            .push(Change { deposed, ..Change::new(address(name), provider.clone(), action, Value::NULL, Value::NULL) });
    }
    (state, changes)
}
