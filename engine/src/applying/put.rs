//! Creates, updates or reads one object.

use std::sync::atomic::Ordering;

use config::When;
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};
use plan::Action;
use provider::{Applied, ApplyRequest, Object, contract};

use super::applier::{Applier, Work};
use crate::Event;
use crate::instance::Instance;
use crate::instance::Prior;
use crate::walk::{Record, mark_sensitive};

impl Applier<'_> {
    pub(super) fn put(&self, work: &Work<'_>, diags: &mut Diagnostics) -> Option<()> {
        let instance = &work.instance;
        if work.change.action == Action::Read {
            let outcome = self.read(work, diags);
            return self.walk.checks.excuse(instance.resource, &instance.address.module, outcome, diags);
        }
        self.require_preconditions(instance, diags)?;
        let stored =
            self.plan.prior_state.object(&instance.address, None).filter(|_| work.change.action == Action::Update);
        let prior = match stored {
            Some(stored) => Object {
                value: work.change.before.clone(),
                private: stored.private.clone(),
                identity: work.change.before_identity.clone(),
            },
            None => Object::new(instance.null()),
        };
        let proposal = instance.propose(
            Prior { object: &prior, tainted: false, forced: None, planned: Some(&work.change.after) },
            &instance.evaluate(diags)?,
            diags,
        )?;
        diags.report(instance.require_known(&proposal.config))?;
        check_against_plan(work, proposal.action, &proposal.planned.value, diags)?;

        let value = self.owing(work.change, diags, |diags| {
            if stored.is_none() || proposal.planned.value.known_equals(&prior.value) != Some(true) {
                return self.change_object(work, &prior.value, &proposal.planned, &proposal.config, diags);
            }
            // Now that all is known, nothing is left to change but the record.
            let object = Object { value: proposal.planned.value, ..prior };
            self.save(work, Some(&object), false, diags);
            if proposal.action == Action::Update {
                instance.emit(Event::ApplyStart { action: Action::Update, value: &work.change.before });
                instance.emit(Event::ApplyComplete { action: Action::Update, value: &object.value });
            }
            Some(object.value)
        })?;
        instance.publish(&value);
        instance.check_postconditions(&value, diags)
    }

    fn require_preconditions(&self, instance: &Instance<'_>, diags: &mut Diagnostics) -> Option<()> {
        instance.check_preconditions(diags)?;
        if !self.plan.targets.is_everything() {
            diags.extend(instance.unknown_preconditions(None));
        }
        (!diags.has_errors()).then_some(())
    }

    fn change_object(
        &self,
        work: &Work<'_>,
        prior: &Value,
        planned: &Object,
        config: &Value,
        diags: &mut Diagnostics,
    ) -> Option<Value> {
        let instance = &work.instance;
        let is_new = prior.is_null();
        let (action, intent) =
            if is_new { (Action::Create, state::Action::Create) } else { (Action::Update, state::Action::Update) };
        diags.report(check_storable(instance, &planned.value))?;
        work.wait_until_durable(self.ledger, diags)?;
        diags.report(self.ledger.intend(&instance.address, None, intent))?;
        self.attempted[work.number].store(true, Ordering::Relaxed);
        instance.emit(Event::ApplyStart { action, value: prior });
        let provider_meta = instance.resource.provider_meta.as_ref();
        let applied = instance.call_regardless(diags, |provider, type_name, reported| {
            provider.apply(ApplyRequest { type_name, prior, planned, config, provider_meta }, reported)
        });
        let object = applied.and_then(|applied| instance.accept_applied(applied, &planned.value, diags));

        // A new object is unfinished until its provisioners have run, also if this process should die first.
        let provisions = is_new && instance.resource.provisioners_at(When::Create).next().is_some();
        self.save(work, object.as_ref(), is_new && (provisions || diags.has_errors()), diags);
        if let Some(object) = object.as_ref().filter(|_| provisions && !diags.has_errors()) {
            instance.publish(&object.value);
            if work
                .wait_until_durable(self.ledger, diags)
                .and_then(|()| instance.provision(When::Create, &instance.scope(), &object.value, diags))
                .is_some()
            {
                self.save(work, Some(object), false, diags);
            }
        }
        let value = object.filter(|_| !diags.has_errors()).map(|object| object.value);
        instance.emit(match &value {
            Some(value) => Event::ApplyComplete { action, value },
            None => Event::ApplyErrored { action },
        });
        value
    }

    /// Records what exists now. Without an object, the instance stays as it was.
    fn save(&self, work: &Work<'_>, object: Option<&Object>, tainted: bool, diags: &mut Diagnostics) {
        let resource = work.instance.resource;
        let encoded = object.and_then(|object| {
            let dependencies = self.dependencies[resource.id]
                .get_or_init(|| self.walk.blueprint.lasting_dependencies(resource))
                .clone();
            let mut record = Record { tainted, dependencies, ..Record::new(object.clone()) };
            record.follow_lifecycle(resource);
            diags.report(work.instance.encode(&record))?
        });
        work.record(self.ledger, diags, |instance| {
            let Some(encoded) = encoded else { return };
            // The old object is set aside in the same step, so no record ever shows the instance without one.
            if let Some(slot) = self.deposed.get(&work.number).filter(|slot| slot.get().is_none())
                && let Some(key) = instance.depose()
            {
                _ = slot.set(key);
            }
            instance.current = Some(encoded);
        });
    }

    fn read(&self, work: &Work<'_>, diags: &mut Diagnostics) -> Option<()> {
        let instance = &work.instance;
        self.require_preconditions(instance, diags)?;
        let config = instance.evaluate(diags)?;
        diags.report(instance.require_known(&config))?;
        work.wait_until_durable(self.ledger, diags)?;
        let object = instance.read(&config, diags)?;
        let value = object.value.clone();
        let encoded = diags.report(instance.encode(&Record::new(object)))?;
        work.record(self.ledger, diags, |instance| instance.current = encoded);
        instance.publish(&value);
        instance.check_postconditions(&value, diags)
    }
}

/// An object that state cannot hold would be made and then forgotten.
fn check_storable(instance: &Instance<'_>, planned: &Value) -> Result<(), Diagnostic> {
    fn holds_infinity(value: &Value) -> bool {
        value.as_number().is_some_and(|number| number.is_infinite()) || value.values().iter().any(holds_infinity)
    }
    let Some((name, _)) = planned.entries().find(|(_, value)| holds_infinity(value)) else { return Ok(()) };
    let detail = format!("{name:?} holds an infinite number, which state cannot store. Give it a finite one.");
    let span = instance.body.map(|body| body.span_for(&cty::Path::new().attr(name.clone())));
    Err(Diagnostic::error("Failed to encode state").detail(detail).at(span.as_ref()).address(&instance.address))
}

/// What was approved must be what is done: knowing more may settle unknowns, and change nothing else.
fn check_against_plan(work: &Work<'_>, action: Action, value: &Value, diags: &mut Diagnostics) -> Option<()> {
    const SUMMARY: &str = "Provider produced inconsistent final plan";
    let instance = &work.instance;
    if action.is_replace() {
        diags.push(instance.provider_fault(SUMMARY, "planned an update, and now wants a replacement"));
        return None;
    }
    let violations =
        contract::check_compatible(instance.block(), &work.change.after.unmarked_deep(), &value.unmarked_deep());
    instance.refuse(SUMMARY, violations, diags)
}

impl Instance<'_> {
    /// Checks a create's or an update's result. Whatever exists is returned, even with errors, so that state has it.
    fn accept_applied(&self, applied: Applied, planned: &Value, diags: &mut Diagnostics) -> Option<Object> {
        const INCONSISTENT: &str = "Provider produced inconsistent result after apply";
        const INVALID: &str = "Provider returned invalid result object after apply";
        let (block, failed) = (self.block(), diags.has_errors());
        let mut value = applied.object.value;
        if !value.is_wholly_known() {
            value = value.unknown_as_null();
            diags.push(self.provider_fault(INVALID, "left values unknown, which are stored as null"));
        }
        if self.refuse("Provider produced invalid object", contract::check_write_only(block, &value), diags).is_none() {
            value = block.without_write_only(&value);
        }
        if value.is_null() {
            if !failed {
                let summary = if applied.legacy_type_system { INVALID } else { INCONSISTENT };
                diags.push(self.provider_fault(summary, "reported success, but returned no object"));
            }
            return None;
        }
        let secrets = planned.paths_with_mark(&Marks::SENSITIVE);
        if !diags.has_errors() {
            let violations = contract::check_compatible(block, &planned.unmarked_deep(), &value);
            if applied.legacy_type_system {
                violations.iter().for_each(|it| {
                    tracing::warn!("tolerating the legacy SDK's result for {}: {}", self.address, self.shown(it))
                });
            } else {
                self.refuse(INCONSISTENT, violations, diags);
            }
        }
        Some(Object { value: mark_sensitive(block, &value, &secrets), ..applied.object })
    }
}
