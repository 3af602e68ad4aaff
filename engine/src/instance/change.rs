//! Asks a provider what it would take to bring one object in line with its arguments. Apply asks again.

use cty::{Marks, Path, Value};
use diag::Diagnostics;
use plan::{Action, Reason};
use provider::{Object, PlanRequest, Planned, contract};

use super::Instance;
use super::fresh_paths::with_parts;
use crate::walk::mark_sensitive;

/// What a change starts from.
#[derive(Clone, Copy)]
pub(crate) struct Prior<'a> {
    /// Its value is null where there is no object.
    pub object: &'a Object,
    pub tainted: bool,
    /// Why it is to be replaced even if it could be updated.
    pub forced: Option<Reason>,
    /// What the plan gave, if this is its apply.
    pub planned: Option<&'a Value>,
}

pub(crate) struct Proposal {
    pub action: Action,
    pub reason: Option<Reason>,
    pub planned: Object,
    pub replace_paths: Vec<Path>,
    /// The arguments that the plan is for, with all their marks.
    pub config: Value,
}

impl Instance<'_> {
    pub(crate) fn propose(&self, prior: Prior<'_>, config: &Value, diags: &mut Diagnostics) -> Option<Proposal> {
        self.validate(config, diags)?;
        let ignoring = self.ignoring(diags)?;
        let replace = match (self.resource.destroy, self.resource.create_before_destroy) {
            (Some(false), _) => Action::CreateThenForget,
            (_, true) => Action::CreateThenDelete,
            (_, false) => Action::DeleteThenCreate,
        };
        let before = &prior.object.value;
        if before.is_null() || prior.tainted {
            let planned = self.ask_for_plan(&Object::new(self.null()), config, &[], diags)?.object;
            let (action, reason) = match before.is_null() {
                true => (Action::Create, None),
                false => (replace, Some(Reason::ReplaceBecauseTainted)),
            };
            return Some(Proposal { action, reason, planned, replace_paths: Vec::new(), config: config.clone() });
        }

        let kept = ignoring.apply(Some(self.block()), before, config);
        let Planned { object: planned, requires_replace, .. } = self.ask_for_plan(prior.object, &kept, &[], diags)?;
        let replace_paths = self.changed_paths(requires_replace, before, &planned.value, diags)?;
        let reason = prior.forced.or((!replace_paths.is_empty()).then_some(Reason::ReplaceBecauseCannotUpdate));
        if reason.is_some() {
            // The new object owes nothing to the old one, so not even the ignored arguments.
            let absent = Object { value: self.null(), ..planned };
            let planned = self.ask_for_plan(&absent, config, &[], diags)?.object;
            return Some(Proposal { action: replace, reason, planned, replace_paths, config: config.clone() });
        }
        let is_same = planned.value.known_equals(before) == Some(true);
        let action = if is_same && have_same_secrets(&planned.value, before) { Action::NoOp } else { Action::Update };
        let proposal = Proposal { action, reason: None, planned, replace_paths, config: kept };
        Some(if is_same { proposal } else { self.with_fresh_paths(proposal, prior.object, config, prior.planned) })
    }

    /// The planned value is marked as the arguments and the schema say. What is at the `fresh` paths is not ignored.
    pub(super) fn ask_for_plan(
        &self,
        prior: &Object,
        marked: &Value,
        fresh: &[Path],
        diags: &mut Diagnostics,
    ) -> Option<Planned> {
        let (block, config, before) = (self.block(), &marked.unmarked_deep(), &prior.value.unmarked_deep());
        let proposed = &contract::proposed_new_state(block, before, config);
        let provider_meta = self.resource.provider_meta.as_ref();
        let mut planned = self.call(diags, |provider, type_name, reported| {
            provider.plan(PlanRequest { type_name, prior, proposed, config, provider_meta }, reported)
        })?;
        let value = &mut planned.object.value;
        if value.is_null() || value.is_unknown() {
            diags.push(self.provider_fault("Provider produced invalid plan", "planned no object at all"));
            return None;
        }
        self.refuse("Provider produced invalid plan", contract::check_write_only(block, value), diags)?;
        let violations = contract::check_plan(block, before, config, value);
        if planned.legacy_type_system {
            violations.iter().for_each(|it| {
                tracing::warn!("tolerating the legacy SDK's plan for {}: {}", self.address, self.shown(it))
            });
            // That SDK may normalise what was to be ignored.
            *value = with_parts(&self.ignoring(diags)?.apply(None, before, value), value, fresh);
        } else {
            self.refuse("Provider produced invalid plan", violations, diags)?;
        }
        *value = mark_sensitive(block, value, &marked.paths_with_mark(&Marks::SENSITIVE));
        Some(planned)
    }

    /// Those of the paths at which the value really changes. Providers name more.
    pub(super) fn changed_paths(
        &self,
        paths: Vec<Path>,
        before: &Value,
        after: &Value,
        diags: &mut Diagnostics,
    ) -> Option<Vec<Path>> {
        let mut changed = Vec::new();
        for path in paths {
            let differs = match (path.apply(before), path.apply(after)) {
                // Its value is never stored, so only the provider can tell.
                _ if self.block().attribute_at(&path).is_some_and(|attribute| attribute.write_only) => true,
                (Some(before), Some(after)) => before.known_equals(after) != Some(true),
                (Some(only), None) => !only.is_null() || is_below_unknown(&path, after),
                (None, Some(only)) => !only.is_null(),
                (None, None) if is_below_unknown(&path, after) => true,
                (None, None) => {
                    let fault = format!("asked for a replacement because of {path}, which the object does not have");
                    diags.push(self.provider_fault("Provider produced invalid plan", fault));
                    return None;
                }
            };
            if differs && !changed.contains(&path) {
                changed.push(path);
            }
        }
        Some(changed)
    }
}

fn is_below_unknown(path: &Path, value: &Value) -> bool {
    let mut above = path.iter().scan(value, |current, step| {
        let container = *current;
        *current = step.apply(container).unwrap_or(container);
        Some(container)
    });
    above.any(Value::is_unknown)
}

/// Becoming sensitive, or ceasing to be, is a change that state has to record.
fn have_same_secrets(a: &Value, b: &Value) -> bool {
    a.paths_with_mark(&Marks::SENSITIVE) == b.paths_with_mark(&Marks::SENSITIVE)
}
