//! Finds the upstream changes behind a plan's replacements.

use addrs::{AbsResourceInstance, ResourceMode};
use cty::{Marks, Step};
use diag::Diagnostics;
use plan::{Action, Cause, Causes, Change, Plan, Reason, Upstream};
use rustc_hash::FxHashMap;
use state::State;

use crate::walk::{Origin, Place, Sought, Tracer, Walk};

/// No view lists more of one block's instances one by one, so the rest are not worth evaluating again.
const TRACED_PER_BLOCK: usize = 50;

/// For each instance that `replace_triggered_by` replaces, the instance that changed, and the attribute if one is named.
pub(super) type Triggered = FxHashMap<AbsResourceInstance, (AbsResourceInstance, Option<cty::Str>)>;

/// `previous` is the state before it was refreshed, since drift upstream is a cause too.
pub(super) fn causes(walk: &Walk<'_>, plan: &Plan, previous: &State, triggered: &Triggered) -> Causes {
    let tracer = Tracer::new(walk, Sought::Changed(previous));
    let mut traced = FxHashMap::<_, usize>::default();
    let mut causes = Causes::new();
    for change in plan.changes.iter().filter(|change| change.action.is_replace()) {
        let count = traced.entry(change.address.config()).or_default();
        *count += 1;
        let found = match triggered.get(&change.address) {
            _ if *count > TRACED_PER_BLOCK => continue,
            Some((source, attribute)) => vec![cause(plan, source, attribute.as_deref())],
            None if change.reason == Some(Reason::ReplaceBecauseCannotUpdate) => {
                let marks = forcing_marks(walk, &tracer, change).unwrap_or_default();
                let origins = marks.origins().iter().filter_map(|&number| tracer.origin(number));
                // A secret may have chosen the instance.
                let keyless = |cause: Cause| Cause { name: cause.block.clone(), ..cause };
                let found = origins.map(|origin| of_origin(plan, origin));
                if marks.has(&Marks::SECRET) { found.map(keyless).collect() } else { found.collect() }
            }
            None => continue,
        };
        causes.extend((!found.is_empty()).then(|| (change.address.to_string(), found)));
    }
    causes
}

/// The marks on the arguments that force the replacement.
fn forcing_marks<'w>(walk: &'w Walk<'w>, tracer: &Tracer<'w>, change: &Change) -> Option<Marks> {
    let resource = walk.blueprint.resource_at(&change.address.config())?;
    let place = Place { module: resource.module, context: walk.context_of(&change.address.module)? };
    let (body, expansion) = (resource.body.as_ref()?, walk.values_of(resource, &change.address.module)?.expansion());
    let repetition = expansion.repetition(expansion.position(&change.address.key)?);
    let instance = tracer.instance(place, resource.node, resource.repetition().expr(), repetition);
    let whole = std::cell::LazyCell::new(|| body.evaluate(&tracer.scope(place, &instance), &mut Diagnostics::new()));
    let marks_at = |path: &cty::Path| match path.split_first() {
        Some((Step::Attr(name), rest)) if let Some(argument) = body.attributes().find(|it| it.name.text == *name) => {
            tracer.evaluate(place, &instance, &argument.expr).marks_at(rest)
        }
        _ => whole.marks_at(path),
    };
    change.replace_paths.iter().map(marks_at).reduce(|all, marks| all | marks)
}

fn of_origin(plan: &Plan, origin: Origin) -> Cause {
    match origin {
        Origin::Attribute(address, name) => cause(plan, &address, Some(&name)),
        Origin::Variable(name) => {
            Cause { event: Upstream::Variable, name: format!("var.{name}"), block: format!("var.{name}") }
        }
    }
}

fn cause(plan: &Plan, source: &AbsResourceInstance, attribute: Option<&str>) -> Cause {
    let position = plan.changes.binary_search_by(|change| (&change.address, &change.deposed).cmp(&(source, &None)));
    let event = match (source.resource.mode, position.ok().map(|at| plan.changes[at].action)) {
        (ResourceMode::Ephemeral, _) | (_, Some(Action::Read)) => Upstream::Unread,
        (ResourceMode::Data, _) => Upstream::Read,
        (_, Some(Action::Create)) => Upstream::Created,
        (_, Some(Action::Update)) => Upstream::Updated,
        (_, Some(action)) if action.is_replace() => Upstream::Replaced,
        _ => Upstream::Drifted,
    };
    let attribute = attribute.map(|name| format!(".{name}")).unwrap_or_default();
    Cause { event, name: format!("{source}{attribute}"), block: format!("{}{attribute}", source.config()) }
}
