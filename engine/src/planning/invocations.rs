//! Plans the invocations of actions: those that changes trigger, and those that `-invoke` asks for.

use addrs::{AbsActionInstance, ActionEvent, InstanceKey};
use config::{ActionReference, ActionTrigger};
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics, Severity, did_you_mean};
use evalctx::EvalContext;
use graph::reach;
use lang::{Expr, Subject};
use plan::{Invocation, Trigger};

use super::planner::Planner;
use crate::action::{ActionInstance, retold};
use crate::blueprint::{Action, Blueprint, Resource};
use crate::instance::Instance;
use crate::walk::{Job, instance_key};

/// Refuses an `-invoke` of what the configuration does not declare.
pub(crate) fn check_invoked(blueprint: &Blueprint<'_>, address: &AbsActionInstance) -> Result<(), Diagnostic> {
    blueprint.action_at(address).map(drop).ok_or_else(|| {
        let declared = blueprint.actions.iter().map(|action| blueprint.label(action.node));
        let remedy = did_you_mean(&address.to_string(), declared);
        Diagnostic::error(format!("action {address} does not exist in the configuration"))
            .detail(format!("-invoke takes the address of an action block, after that of its module.{remedy}"))
    })
}

impl Planner<'_> {
    /// Evaluates each instance, whether or not it is going to be invoked.
    pub(super) fn open_action<'j>(&'j self, action: &'j Action<'j>, jobs: &mut Vec<Job<'j>>, diags: &mut Diagnostics) {
        let invoked = self.plan_settings.invoke;
        if invoked.is_none() && !self.plan_settings.goal.keeps_changes() {
            return;
        }
        for (context, values) in self.walk.expand_action(action, diags) {
            let wanted = invoked.filter(|it| it.module == context.address).map(|it| &it.key);
            if let Some(key) = wanted.filter(|key| !key.is_none() && values.expansion().position(key).is_none()) {
                let detail = format!("-invoke names the key {key}, which {} does not have.", action.config.address);
                diags.push(Diagnostic::error("Invalid action").detail(detail).at(&action.config.span));
            }
            for position in values.expansion().positions() {
                let instance = ActionInstance::find(self.walk, action, context, values.expansion().key(position));
                let Some(instance) = instance else { continue };
                let config = instance.evaluate(diags);
                if wanted.is_some_and(|key| key.is_none() || *key == instance.address.key) {
                    diags.extend(
                        config.as_ref().filter(|config| awaits_objects(config)).map(|_| not_applied(&instance)),
                    );
                    jobs.push(self.plan_invocation(instance, None));
                }
                values.set(position, config);
            }
        }
    }

    pub(super) fn open_triggers<'j>(
        &'j self,
        resource: &'j Resource<'j>,
        jobs: &mut Vec<Job<'j>>,
        diags: &mut Diagnostics,
    ) {
        if !self.plan_settings.goal.keeps_changes()
            || diags.report(check_before(self.walk.blueprint, resource)).is_none()
        {
            return;
        }
        for member in self.walk.members(resource.module) {
            let context = &*member.context;
            let Some(values) = context.resources[resource.slot].get() else { continue };
            let pending = self.pending(resource, Some(&context.address));
            for position in values.expansion().positions() {
                let instance = Instance::declared(self.walk, resource, (context, values), position);
                let change = pending.get(pending.partition_point(|it| it.address < instance.address));
                let change = change.filter(|it| it.address == instance.address && !it.is_deposed);
                let events = change.map_or(&[][..], |change| events_of(change.action));
                instance.attribute(diags, |diags| self.trigger(&instance, context, events, jobs, diags));
            }
        }
    }

    fn trigger<'j>(
        &'j self,
        instance: &Instance<'j>,
        context: &'j EvalContext,
        events: &[ActionEvent],
        jobs: &mut Vec<Job<'j>>,
        diags: &mut Diagnostics,
    ) {
        for (block, trigger) in instance.resource.action_triggers().iter().enumerate() {
            let events: Vec<_> = events.iter().filter(|event| trigger.events.contains(event)).collect();
            let fires = !events.is_empty() && holds(instance, trigger, diags) == Some(true);
            for (entry, reference) in trigger.actions.iter().enumerate() {
                // An entry must name an instance even where nothing is triggered.
                let Some(action) = self.named(instance, context, reference, diags).filter(|_| fires) else { continue };
                for &&event in &events {
                    let trigger = Trigger { resource: instance.address.clone(), event, block, entry };
                    jobs.push(self.plan_invocation(action.clone(), Some(trigger)));
                }
            }
        }
    }

    fn named<'j>(
        &'j self,
        instance: &Instance<'j>,
        context: &'j EvalContext,
        entry: &ActionReference,
        diags: &mut Diagnostics,
    ) -> Option<ActionInstance<'j>> {
        let action = diags.report(self.walk.blueprint.action_named(instance.resource.module, entry))?;
        let key = match &entry.key {
            Some(expr) => {
                let key = instance_key(&decided(instance, expr, diags)?);
                diags.report(key.ok_or_else(|| {
                    let detail = "An action's key must be a string or a whole number, and known when planning.";
                    Diagnostic::error("Invalid action expression").detail(detail).at(expr.span())
                }))?
            }
            None => InstanceKey::None,
        };
        diags.report(
            ActionInstance::find(self.walk, action, context, key.clone()).ok_or_else(|| entry.no_such_instance(&key)),
        )
    }

    /// What the provider says of a triggered action is placed at the entry that names it.
    fn plan_invocation<'j>(&'j self, instance: ActionInstance<'j>, trigger: Option<Trigger>) -> Job<'j> {
        const SUMMARIES: [(Severity, &str); 2] =
            [(Severity::Warning, "Warnings when planning action"), (Severity::Error, "Failed to plan action")];
        Box::new(move |diags| {
            let (blueprint, config) = (self.walk.blueprint, instance.planned()?);
            let mut is_deferred = false;
            let mut reported = instance.call(|provider, type_name, reported| {
                provider.plan_action(type_name, config, reported);
                is_deferred = reported.deferred.is_some();
            });
            reported.extend(is_deferred.then(|| {
                let detail = "Its provider cannot plan it yet. Apply what the provider needs first, with -target.";
                Diagnostic::error("An action cannot be deferred").detail(detail)
            }));
            match trigger.as_ref().and_then(|trigger| blueprint.trigger_at(trigger)) {
                Some((_, entry)) => diags.extend(SUMMARIES.into_iter().filter_map(|(severity, summary)| {
                    let said = retold(&reported, severity)?;
                    Some(Diagnostic::new(severity, summary).detail(said).at(&entry.span).address(&instance.address))
                })),
                None => diags.extend(reported),
            }
            let provider = blueprint.providers[instance.action.provider].address.clone();
            let invocation =
                Invocation { config: instance.storable(config), action: instance.address, provider, trigger };
            (!diags.has_errors()).then(|| self.invocations.lock().push(invocation))
        })
    }
}

/// Refuses a before action that uses its own resource, without waiting for the plan in which it fires.
fn check_before(blueprint: &Blueprint<'_>, resource: &Resource<'_>) -> Result<(), Diagnostic> {
    let early = resource.action_triggers().iter().filter(|trigger| trigger.events.iter().any(|it| it.is_before()));
    for entry in early.flat_map(|trigger| &trigger.actions) {
        let action = blueprint.action_named(resource.module, entry)?;
        if reach(vec![action.node], |node| blueprint.graph.dependencies(node)).contains(&resource.node) {
            let (action, resource) = (blueprint.label(action.node), blueprint.label(resource.node));
            return Err(Diagnostic::error(format!("Cycle: {action}, {resource}")).detail(format!(
                "The action uses {resource}, so it cannot run before that changes, as {} asks. Trigger it with an after \
                 event, or give it the values that the resource is given.",
                entry.span,
            )));
        }
    }
    Ok(())
}

pub(super) fn events_of(action: plan::Action) -> &'static [ActionEvent] {
    match action {
        plan::Action::Update => &[ActionEvent::BeforeUpdate, ActionEvent::AfterUpdate],
        _ if action == plan::Action::Create || action.is_replace() => {
            &[ActionEvent::BeforeCreate, ActionEvent::AfterCreate]
        }
        _ => &[],
    }
}

/// Whether the trigger's condition, if it has one, is true. Null is false.
fn holds(instance: &Instance<'_>, trigger: &ActionTrigger, diags: &mut Diagnostics) -> Option<bool> {
    let Some(condition) = &trigger.condition else { return Some(true) };
    let is_before = trigger.events.iter().any(|event| event.is_before());
    for reference in condition.references() {
        const TOO_EARLY: &str = "The condition of a trigger with a before event cannot differ between instances.";
        let (summary, detail) = match reference.subject {
            Subject::SelfObject => {
                ("Self reference not allowed", "A trigger's condition is decided without its object.")
            }
            Subject::CountIndex if is_before => ("Count reference not allowed", TOO_EARLY),
            Subject::EachKey | Subject::EachValue if is_before => ("Each reference not allowed", TOO_EARLY),
            _ => continue,
        };
        return diags.report(Err(Diagnostic::error(summary).detail(detail).at(&reference.span)));
    }
    let refuse = |summary, detail: String| Diagnostic::error(summary).detail(detail).at(condition.span());
    let outcome = match cty::convert(&decided(instance, condition, diags)?, &Type::Bool) {
        Ok(value) if value.is_known() => Ok(value.as_bool() == Some(true)),
        Ok(_) => Err(refuse(
            "Condition must be known",
            "A plan lists the actions that it will invoke, so this cannot depend on what is known only after apply."
                .into(),
        )),
        Err(error) => Err(refuse("Incorrect value type", format!("The condition must be true or false: {error}."))),
    };
    diags.report(outcome)
}

/// Evaluates what decides which invocations the plan holds.
fn decided(instance: &Instance<'_>, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
    let value = instance.scope().evaluate(expr, diags)?;
    if value.is_ephemeral() {
        let detail = "A plan stores which actions it invokes, so an ephemeral value cannot decide that.";
        return diags.report(Err(Diagnostic::error("Invalid use of ephemeral value").detail(detail).at(expr.span())));
    }
    Some(value)
}

/// Whether the value has an unknown that `path.temp` does not explain. An apply of `-invoke` settles no other.
fn awaits_objects(value: &Value) -> bool {
    !value.is_wholly_known()
        && !value.marks().has(&Marks::TEMP)
        && (value.is_unknown() || value.values().iter().any(awaits_objects))
}

fn not_applied(instance: &ActionInstance<'_>) -> Diagnostic {
    Diagnostic::error("Partially applied configuration").at(&instance.action.config.span).detail(format!(
        "The arguments of {} are not all known, as when they use a resource that has not been made. -invoke changes no \
         resource, so apply the configuration first.",
        instance.address,
    ))
}
