//! A random configuration as files. In every module, `local.rN` or `var.rN` is the ids of resource N in one string.

use super::model::{Configuration, Expansion, Home, Link, RESOURCES, Resource, label};

/// Every module is always installed, so one `init` serves all edits.
pub(super) fn module_calls() -> String {
    let names = (0..RESOURCES).map(|number| format!("own{number}")).chain(["shared".into()]);
    names.map(|name| format!("module \"{name}\" {{\n  source = \"./{name}\"\n}}\n")).collect()
}

/// Each directory with the text of its `main.tf`.
pub(super) fn files(configuration: &Configuration) -> Vec<(String, String)> {
    let mut files = Vec::new();
    let (mut root, mut shared, mut shared_inputs) = (String::new(), String::new(), Vec::new());
    for resource in &configuration.resources {
        let name = format!("r{}", resource.number);
        let (text, inputs, awaited) = block(configuration, resource);
        let output = format!("output \"{name}\" {{ value = local.{name} }}\n");
        match resource.home {
            Home::Root => root += &text,
            Home::Shared => {
                shared += &(text + &output);
                shared_inputs.extend(inputs);
                root += &format!("locals {{ {name} = module.shared.{name} }}\n\n");
            }
            Home::Own(count) => {
                let module = format!("own{}", resource.number);
                root += &call(&module, &format!("  count = {count}\n  depends_on = [{awaited}]\n"), &inputs);
                root += &format!("locals {{ {name} = join(\",\", module.{module}[*].{name}) }}\n\n");
                let index = "variable \"index\" {}\n";
                files.push((module, [index, &variables(&inputs), &text, &output].concat()));
            }
        }
    }
    if !shared.is_empty() {
        shared_inputs.sort_unstable();
        shared_inputs.dedup();
        root += &call("shared", "", &shared_inputs);
        files.push(("shared".into(), variables(&shared_inputs) + &shared));
    }
    files.push((".".into(), root));
    files
}

fn call(name: &str, count: &str, inputs: &[usize]) -> String {
    let index = if count.is_empty() { "" } else { "  index = count.index\n" };
    let inputs: String = inputs.iter().map(|number| format!("  r{number} = local.r{number}\n")).collect();
    format!("module \"{name}\" {{\n  source = \"./{name}\"\n{count}{index}{inputs}}}\n")
}

fn variables(inputs: &[usize]) -> String {
    inputs.iter().map(|number| format!("variable \"r{number}\" {{}}\n")).collect()
}

/// The resource's blocks and local, the resources of other modules that it refers to, and its own module's `depends_on`.
fn block(configuration: &Configuration, resource: &Resource) -> (String, Vec<usize>, String) {
    let (name, block) = (format!("r{}", resource.number), resource.label());
    let (mut value, mut trigger) = (resource.value.to_string(), resource.trigger.to_string());
    let (mut depends_on, mut triggered_by, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    for &(number, link) in &resource.links {
        let target = configuration.get(number).unwrap();
        // A resource of the root, or the call of a module of its own, can name a whole module.
        let awaited = match target.home {
            _ if link != Link::DependsOn || resource.home == Home::Shared => None,
            Home::Root => Some(format!("test_object.{}", target.label())),
            Home::Own(_) => Some(format!("module.own{number}")),
            Home::Shared => configuration.waits_for_shared(resource, (number, link)).then(|| "module.shared".into()),
        };
        if let Some(awaited) = awaited {
            depends_on.push(awaited);
            continue;
        }
        let is_neighbour = target.home == resource.home && !matches!(target.home, Home::Own(_));
        let is_input = !is_neighbour && resource.home != Home::Root;
        inputs.extend(is_input.then_some(number));
        let ids = format!(" ${{{}.r{number}}}", if is_input { "var" } else { "local" });
        match link {
            Link::DependsOn if is_neighbour => depends_on.push(format!("test_object.{}", target.label())),
            Link::ReplaceTriggeredBy if is_neighbour && !target.keys().is_empty() => {
                triggered_by.push(format!("test_object.{}", target.label()));
            }
            Link::Value | Link::DependsOn => value += &ids,
            Link::Trigger | Link::ReplaceTriggeredBy => trigger += &ids,
        }
    }
    let (expansion, key, objects) = match resource.expansion {
        Expansion::Single => (String::new(), "", format!("[test_object.{block}]")),
        Expansion::Count(count) => (format!("count = {count}"), "${count.index}", format!("test_object.{block}")),
        Expansion::ForEach(..) => {
            (format!("for_each = toset({:?})", resource.keys()), "${each.key}", format!("values(test_object.{block})"))
        }
    };
    let module = match resource.home {
        Home::Root => "root",
        Home::Shared => "shared",
        Home::Own(_) => "own${var.index}",
    };
    let flag = if resource.create_before_destroy { "create_before_destroy = true" } else { "" };
    let ignored = if resource.ignores_value { "value" } else { "" };
    let (mut depends_on, triggered_by) = (depends_on.join(", "), triggered_by.join(", "));
    let awaited = if matches!(resource.home, Home::Own(_)) { std::mem::take(&mut depends_on) } else { String::new() };
    let moved = |moves| {
        let (from, to) = (label(resource.number, moves), label(resource.number, moves + 1));
        format!("moved {{\n  from = test_object.{from}\n  to = test_object.{to}\n}}\n")
    };
    let moved: String = (0..resource.moves).map(moved).collect();
    let text = format!(
        r#"{moved}resource "test_object" "{block}" {{
  {expansion}
  name = "{name}_{module}_{key}"
  value = "{value}"
  trigger = "{trigger}"
  depends_on = [{depends_on}]
  lifecycle {{
    {flag}
    ignore_changes = [{ignored}]
    replace_triggered_by = [{triggered_by}]
  }}
}}
locals {{ {name} = join(",", {objects}[*].id) }}

"#
    );
    (text, inputs, awaited)
}
