//! Plans the changes to the root module's outputs, and notes what is known of the other modules'.

use cty::Value;
use diag::Diagnostics;
use plan::{Action, KnownOutputs, Mode, OutputChange, Plan};

use crate::blueprint::{ROOT, Selection, Waiting};
use crate::walk::{Walk, set_output};

pub(super) fn plan_outputs(walk: &Walk<'_>, selection: &Selection, plan: &mut Plan, diags: &mut Diagnostics) {
    let (stored, waiting) = (&mut plan.prior_state.outputs, Waiting::new(walk.blueprint, &plan.deferred));
    // Only under test can the root module have an ephemeral output.
    for (output, slot) in walk.blueprint.root_outputs().filter(|(output, _)| !output.ephemeral) {
        if waiting.has(slot.node) {
            plan.outputs.extend(stored.get(&*output.name).map(|old| OutputChange {
                name: output.name.clone(),
                action: Action::NoOp,
                before: old.value.clone(),
                after: old.value.clone(),
                sensitive: old.sensitive,
            }));
            continue;
        }
        let Some(value) = walk.root().outputs[slot.index].get() else { continue };
        if plan.mode == Mode::Normal && !walk.settings.kind.is_partial() {
            diags.extend(super::volatile::explain_output(output, value));
        }
        let (old, after) = (stored.get(&*output.name), value.unmarked_deep());
        let action = match old {
            None if after.is_null() => Action::NoOp,
            None => Action::Create,
            Some(old) if old.sensitive == output.sensitive && old.value.known_equals(&after) == Some(true) => {
                Action::NoOp
            }
            Some(_) => Action::Update,
        };
        let before = old.map_or(Value::NULL, |old| old.value.clone());
        let sensitive = output.sensitive || old.is_some_and(|old| old.sensitive);
        // An import does not refuse an output that should be sensitive, so it must not store one either.
        if after.is_wholly_known() && (output.sensitive || !value.contains_mark(&cty::Marks::SENSITIVE)) {
            set_output(stored, output, &after);
        }
        plan.outputs.push(OutputChange { name: output.name.clone(), action, before, after, sensitive });
    }
    let declared = &walk.blueprint.modules[ROOT].outputs;
    for (name, old) in
        stored.iter().filter(|(name, _)| selection.is_everything() && !declared.contains_key(name.as_str()))
    {
        let (name, before) = (name.as_str().into(), old.value.clone());
        plan.outputs.push(OutputChange {
            name,
            action: Action::Delete,
            before,
            after: Value::NULL,
            sensitive: old.sensitive,
        });
    }
    plan.outputs.sort_by(|a, b| a.name.cmp(&b.name));
}

pub(super) fn known_module_outputs(walk: &Walk<'_>) -> KnownOutputs {
    let mut known = KnownOutputs::default();
    for (id, module) in walk.blueprint.modules.iter().enumerate().filter(|(id, _)| *id != ROOT) {
        for context in walk.members(id).iter().map(|member| &member.context) {
            let outputs = module.config.module.outputs.values().zip(&context.outputs);
            let values: Box<[_]> = outputs
                .map(|(output, slot)| slot.get().filter(|value| !output.ephemeral && value.is_wholly_known()).cloned())
                .collect();
            if values.iter().any(Option::is_some) {
                known.insert(context.address.clone(), values);
            }
        }
    }
    known
}
