//! The results of conditions, as the JSON of plans and state gives them.

use addrs::{InstanceKey, ModuleInstance, ModuleStep};
use diag::SourceFile;
use state::{CheckKind, CheckObject, CheckResult};
use syntax::StepKind;

use super::Json;

/// An address taken apart: `module.a[0].data.b.c["d"]` has the names `data`, `b` and `c`.
#[derive(Default)]
struct Parts {
    module: ModuleInstance,
    names: Vec<addrs::Name>,
    key: InstanceKey,
}

fn take_apart(address: &str) -> Parts {
    let Ok(traversal) = syntax::parse_traversal(&SourceFile::new("", address)) else { return Parts::default() };
    let mut steps = vec![ModuleStep { name: traversal.root.text, key: InstanceKey::None }];
    for step in traversal.steps {
        match (step.kind, steps.last_mut()) {
            (StepKind::Attribute(name), _) => steps.push(ModuleStep { name, key: InstanceKey::None }),
            (StepKind::String(key), Some(last)) => last.key = InstanceKey::Str(key),
            (StepKind::Number(index), Some(last)) => last.key = index.parse().map(InstanceKey::Int).unwrap_or_default(),
            (_, None) => {}
        }
    }
    let calls = steps.chunks_exact(2).take_while(|pair| &*pair[0].name == "module");
    let module: ModuleInstance = calls.map(|pair| pair[1].clone()).collect();
    let rest = &steps[module.steps().len() * 2..];
    let key = rest.last().map(|last| last.key.clone()).unwrap_or_default();
    Parts { module, names: rest.iter().map(|step| step.name.clone()).collect(), key }
}

/// The `checks` member, if there are any.
pub(super) fn write_checks(json: &mut Json, checks: &[CheckResult]) {
    let mut checks: Vec<_> = checks.iter().collect();
    checks.sort_by_key(|&check| &check.address);
    json.array_if_any("checks", checks, |json, check| {
        json.object(|json| {
            json.key("address").object(|json| write_block_address(json, check));
            json.key("status").string(check.status.as_str());
            let mut objects: Vec<_> = check.objects.iter().collect();
            objects.sort_by_key(|&object| &object.address);
            json.array_if_any("instances", objects, write_instance);
        });
    });
}

fn write_block_address(json: &mut Json, check: &CheckResult) {
    let Parts { module, names, .. } = take_apart(&check.address);
    let from_end = |index: usize| names.iter().rev().nth(index).map_or("", |name| name);
    json.key("kind").string(if check.kind == CheckKind::Output { "output_value" } else { check.kind.as_str() });
    if check.kind == CheckKind::Resource {
        json.key("mode").string(if names.len() > 2 { from_end(2) } else { "managed" });
    }
    json.text("module", &module.to_string());
    json.key("name").string(from_end(0));
    json.key("to_display").string(&check.address);
    if check.kind == CheckKind::Resource {
        json.key("type").string(from_end(1));
    }
}

fn write_instance(json: &mut Json, object: &CheckObject) {
    let Parts { module, key, .. } = take_apart(&object.address);
    json.object(|json| {
        json.key("address").object(|json| {
            if !key.is_none() {
                json.key("instance_key").instance_key(&key);
            }
            json.text("module", &module.to_string());
            json.key("to_display").string(&object.address);
        });
        json.key("status").string(object.status.as_str());
        let mut messages: Vec<_> = object.messages.iter().collect();
        messages.sort();
        json.array_if_any("problems", messages, |json, message| {
            json.object(|json| json.key("message").string(message))
        });
    });
}
