//! Finds the upstream changes behind a plan's replacements.

use addrs::{AbsResourceInstance, ResourceMode};
use cty::{Marks, Step, Value};
use diag::Diagnostics;
use plan::{Action, Cause, Causes, Change, Plan, Reason, Upstream};
use rustc_hash::FxHashMap;
use state::State;

use crate::instance::Instance;
use crate::walk::{Origin, Place, Sought, Tracer, Walk, differs};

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
            Some((source, attribute)) => cause(plan, source, attribute.as_deref()).into_iter().collect(),
            None if change.reason == Some(Reason::ReplaceBecauseCannotUpdate) => {
                let marks = forcing_marks(walk, &tracer, change).unwrap_or_default();
                let origins = marks.origins().iter().filter_map(|&number| tracer.origin(number));
                // A secret may have chosen the instance.
                let keyless = |cause: Cause| Cause { name: cause.block.clone(), ..cause };
                let found = origins.filter_map(|origin| of_origin(plan, origin));
                if marks.has(&Marks::SECRET) { found.map(keyless).collect() } else { found.collect() }
            }
            None => continue,
        };
        causes.insert(change.address.to_string(), found);
    }
    causes
}

/// The marks on the arguments that force the replacement.
fn forcing_marks<'w>(walk: &'w Walk<'w>, tracer: &Tracer<'w>, change: &Change) -> Option<Marks> {
    let resource = walk.blueprint.resource_at(&change.address.config())?;
    let place = Place { module: resource.module, context: walk.context_of(&change.address.module)? };
    let (body, values) = (resource.body.as_ref()?, walk.values_of(resource, &change.address.module)?);
    let position = values.expansion().position(&change.address.key)?;
    let repetition = values.expansion().repetition(position);
    let instance = tracer.instance(place, resource.node, resource.repetition().expr(), repetition);
    let whole = std::cell::LazyCell::new(|| body.evaluate(&tracer.scope(place, &instance), &mut Diagnostics::new()));
    // The new object gets the ignored arguments too, but they have forced nothing.
    let declared = Instance::declared(walk, resource, (place.context, values), position);
    let heeded = declared.ignoring(&mut Diagnostics::new())?.apply(None, &change.before, &change.after);
    let marks_at = |path: &cty::Path| {
        let sides = [&change.before, &heeded].map(|side| path.apply(side));
        match path.split_first() {
            Some((Step::Attr(name), rest))
                if let Some(argument) = body.attributes().find(|it| it.name.text == *name) =>
            {
                changed_marks(&tracer.evaluate(place, &instance, &argument.expr), rest, sides)
            }
            _ => changed_marks(&whole, path, sides),
        }
    };
    change.replace_paths.iter().map(marks_at).reduce(|all, marks| all | marks)
}

/// The marks at the path, without those of parts that the change leaves as they are, such as ignored keys.
fn changed_marks(traced: &Value, path: &[Step], sides: [Option<&Value>; 2]) -> Marks {
    match (path.split_first(), sides) {
        (Some((step, rest)), _) => match step.apply(traced) {
            Some(part) => traced.marks() | &changed_marks(part, rest, sides),
            None => traced.deep_marks(),
        },
        (None, [Some(before), Some(after)]) if !differs(after, Some(before)) => Marks::NONE,
        (None, [Some(before), Some(after)]) if traced.ty().is_mapping() => {
            let of_part =
                |(step, part): (Step, &Value)| changed_marks(part, &[], [before, after].map(|side| step.apply(side)));
            traced.children().map(of_part).fold(traced.marks().clone(), |all, marks| all | marks)
        }
        (None, _) => traced.deep_marks(),
    }
}

fn of_origin(plan: &Plan, origin: Origin) -> Option<Cause> {
    match origin {
        Origin::Instance(address, name) => cause(plan, &address, name.as_deref()),
        Origin::Variable(name) => {
            Some(Cause { event: Upstream::Variable, name: format!("var.{name}"), block: format!("var.{name}") })
        }
    }
}

fn cause(plan: &Plan, source: &AbsResourceInstance, attribute: Option<&str>) -> Option<Cause> {
    let find = |changes: &'_ [Change]| {
        changes.binary_search_by(|change| (&change.address, &change.deposed).cmp(&(source, &None))).ok()
    };
    let change = find(&plan.changes).map(|position| &plan.changes[position]);
    let event = match (source.resource.mode, change.map(|change| change.action)) {
        (ResourceMode::Ephemeral, _) | (_, Some(Action::Read)) => Upstream::Unread,
        (ResourceMode::Data, _) => Upstream::Read,
        (_, Some(Action::Create)) => Upstream::Created,
        (_, Some(Action::Update)) => Upstream::Updated,
        (_, Some(Action::Delete | Action::Forget)) => Upstream::Removed,
        (_, Some(action)) if action.is_replace() => Upstream::Replaced,
        _ if change.is_some_and(|change| change.importing.is_some()) => Upstream::Imported,
        _ => find(&plan.drift).map(|_| Upstream::Drifted)?,
    };
    let attribute = attribute.map(|name| format!(".{name}")).unwrap_or_default();
    Some(Cause { event, name: format!("{source}{attribute}"), block: format!("{}{attribute}", source.config()) })
}
