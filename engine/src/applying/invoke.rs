//! Invokes actions, and keeps the journal told of each, since repeating or losing one may do harm.

use std::sync::atomic::{AtomicBool, Ordering};

use cty::{Marks, Value};
use diag::secrets::{self, Voice};
use diag::{Diagnostic, Diagnostics, PROGRAM, Severity};
use plan::{Change, Invocation, Plan};
use state::{Sequence, Stage};

use super::applier::Applier;
use crate::action::{ActionInstance, outermost, retold};
use crate::blueprint::Action;
use crate::instance::argument;
use crate::walk::unknown_arguments;
use crate::{ActionProgress, Fate};

/// By invocation: whether the change that it follows has been made, after which no plan will trigger it again.
pub(super) struct Owed(Vec<AtomicBool>);

impl Owed {
    pub(super) fn new(plan: &Plan) -> Self {
        Self(plan.invocations.iter().map(|_| AtomicBool::new(false)).collect())
    }

    fn has(&self, number: usize) -> bool {
        self.0[number].load(Ordering::Relaxed)
    }
}

impl Applier<'_> {
    /// Makes a change, with its after actions on record from before it starts.
    pub(super) fn owing<T>(
        &self,
        change: &Change,
        diags: &mut Diagnostics,
        make: impl FnOnce(&mut Diagnostics) -> Option<T>,
    ) -> Option<T> {
        let numbers = self.plan.triggered_by(&change.address);
        let is_after = |&number: &usize| self.plan.invocations[number].is_after();
        numbers.clone().filter(is_after).try_for_each(|number| self.note(number, Stage::Due, diags))?;
        let made = make(diags);
        for number in numbers {
            match (is_after(&number), made.is_some()) {
                (true, true) => self.owed.0[number].store(true, Ordering::Relaxed),
                // The next plan has the change again, and so the action that has run before it.
                (false, false) => {}
                _ => _ = self.note(number, Stage::Settled, diags),
            }
        }
        made
    }

    fn note(&self, number: usize, stage: Stage, diags: &mut Diagnostics) -> Option<()> {
        diags.report(self.ledger.note_invocation(number, &self.plan.invocations[number].to_string(), stage))
    }

    /// `results` are those that it builds on.
    pub(super) fn invoke(
        &self,
        action: &Action<'_>,
        number: usize,
        results: Sequence,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let (walk, invocation) = (self.walk, &self.plan.invocations[number]);
        let context = walk.context_of(&invocation.action.module);
        let instance =
            context.and_then(|context| ActionInstance::find(walk, action, context, invocation.action.key.clone()));
        let instance = diags.report(instance.ok_or_else(|| {
            Diagnostic::error("Instances changed since the plan").at(&action.config.span).detail(format!(
                "The plan invokes {}, which count or for_each no longer gives. Plan again.",
                invocation.action
            ))
        }))?;
        let config = instance.evaluate(diags)?;
        diags.report(check_against_plan(&instance, invocation, &config))?;
        walk.reclaim_temp_in(&config);
        diags.report(self.ledger.wait_until_durable(results))?;
        self.note(number, Stage::Started, diags)?;

        let emit = |progress: ActionProgress<'_>| walk.host.events.emit_action(invocation, progress);
        let is_entrusted =
            config.contains_mark(&Marks::CONFIDENTIAL) || instance.storable(&config).contains_mark(&Marks::SENSITIVE);
        emit(ActionProgress::Start);
        let reported = instance.call(|provider, type_name, reported| {
            let mut progress = |message: &str| emit(ActionProgress::Message(&without_secrets(message, is_entrusted)));
            provider.invoke_action(type_name, &config, &mut progress, reported);
        });
        let entry = invocation.trigger.as_ref().and_then(|trigger| walk.blueprint.trigger_at(trigger));
        let [warning, error] =
            [(Severity::Warning, "Warning when invoking action"), (Severity::Error, "Error when invoking action")].map(
                |(severity, summary)| {
                    let said = retold(&reported, severity).map(|text| without_secrets(&text, is_entrusted))?;
                    Some(
                        Diagnostic::new(severity, summary)
                            .detail(said)
                            .at(entry.map(|(_, entry)| &entry.span))
                            .address(invocation),
                    )
                },
            );
        emit(error.as_ref().map_or(ActionProgress::Complete, |error| ActionProgress::Errored(&error.detail)));
        let stage = match error {
            Some(_) => Stage::Failed,
            None if invocation.is_after() => Stage::Settled,
            None => Stage::Ran,
        };
        diags.extend(warning.into_iter().chain(error));
        self.note(number, stage, diags).filter(|()| stage != Stage::Failed)
    }

    /// What has to be said, after a failure, of the after actions that no later plan will make up for.
    pub(super) fn lost_invocations(&self, fates: &[Fate]) -> Option<String> {
        let lost = self.plan.invocations.iter().zip(fates).enumerate();
        let lost = lost.filter(|&(number, (_, &fate))| self.owed.has(number) && fate != Fate::Done);
        let line = |(_, (invocation, &fate)): (usize, (&Invocation, &Fate))| {
            let outcome = if fate == Fate::Failed { "failed" } else { "never started" };
            format!("\n  - {invocation} {outcome}")
        };
        let list: String = lost.map(line).collect();
        (!list.is_empty()).then(|| {
            format!(
                "These actions follow changes that have been made, so no later plan will trigger them. To run one, use \
                 \"{PROGRAM} apply -invoke=ADDRESS\".{list}"
            )
        })
    }
}

/// What was approved must be what is done: knowing more may settle unknowns, and change nothing else.
fn check_against_plan(instance: &ActionInstance<'_>, planned: &Invocation, config: &Value) -> Result<(), Diagnostics> {
    let Action { body, schema, .. } = instance.action;
    if !config.is_wholly_known() {
        return Err(unknown_arguments(config, Some(body), &instance.address, None));
    }
    let now = instance.storable(config).unmarked_deep();
    let violations = provider::contract::check_compatible(&schema.block, &planned.config.unmarked_deep(), &now);
    let Some(path) = violations.first().map(|violation| outermost(&violation.path)) else { return Ok(()) };
    let detail = format!("{} is no longer what the plan showed, so the action was not invoked.", argument(&path));
    let error = Diagnostic::error("Provider produced inconsistent final plan").detail(detail);
    Err(error.at(&body.span_for(&path)).address(planned).into())
}

/// `is_entrusted` says that the action was handed secrets, which it may then put anywhere.
fn without_secrets(text: &str, is_entrusted: bool) -> String {
    match is_entrusted {
        // Colours go first, since one may start inside a secret.
        true => secrets::hide(&diag::without_escapes(text), Voice::Entrusted).into_owned(),
        false => secrets::hide(text, Voice::Own).into_owned(),
    }
}
