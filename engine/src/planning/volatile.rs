//! Explains the changes that `path.temp` causes on every run.

use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};

use crate::blueprint::ResourceKind;
use crate::instance::{Instance, argument};

const SUMMARY: &str = "Value changes on every run because of path.temp";

fn is_volatile(value: &Value) -> bool {
    value.contains_mark(&Marks::TEMP) && !value.is_wholly_known()
}

/// The arguments, less the unknowns that `ignore_changes` covers: those cause no change once the object exists.
pub(super) fn heeded(instance: &Instance<'_>, config: &Value) -> Value {
    match instance.ignoring(&mut Diagnostics::new()).filter(|_| is_volatile(config)) {
        Some(ignoring) => ignoring.apply(Some(instance.block()), &config.unknown_as_null(), config),
        None => config.clone(),
    }
}

pub(super) fn explain_arguments(instance: &Instance<'_>, config: &Value, diags: &mut Diagnostics) {
    let Some(body) = instance.body.filter(|_| is_volatile(config)) else { return };
    let is_stored = |name: &str| instance.block().attributes.get(name).is_none_or(|attribute| !attribute.write_only);
    for (name, _) in config.entries().filter(|(name, value)| is_volatile(value) && is_stored(name)) {
        let path = cty::Path::new().attr(name.clone());
        let remedy = match instance.resource.kind {
            ResourceKind::Managed => {
                "Build the file under path.plan, which is the same in every run, or list this argument in ignore_changes."
            }
            _ => {
                "Use path.plan, which is known while planning, or declare the data source with an \"ephemeral\" block."
            }
        };
        let detail = format!(
            "{} of {} depends on path.temp, which is a new directory in each apply, so no plan will be empty. {remedy}",
            argument(&path),
            instance.resource.address,
        );
        diags.push(Diagnostic::warning(SUMMARY).detail(detail).at(&body.span_for(&path)));
    }
}

pub(super) fn explain_output(output: &config::Output, value: &Value) -> Option<Diagnostic> {
    is_volatile(value).then(|| {
        Diagnostic::warning(SUMMARY).at(output.expr.span()).detail(format!(
            "The output {:?} depends on path.temp, which is a new directory in each apply and is gone afterwards. \
             Output something that lasts instead, or have a provisioner copy the file to a place that does.",
            output.name,
        ))
    })
}

/// Marks the planned attributes that are unknown because of `path.temp`: the arguments and, if `computed`, the results.
pub(super) fn trace(config: &Value, planned: &Value, computed: bool) -> Value {
    if !is_volatile(config) {
        return planned.clone();
    }
    let mark = |(name, value): (&cty::Str, &Value)| {
        let follows = config.get_attr(name).is_some_and(|given| is_volatile(given) || (computed && given.is_null()));
        value.clone().with_marks(&if follows && !value.is_wholly_known() { Marks::TEMP } else { Marks::NONE })
    };
    planned.with_values(planned.entries().map(mark).collect())
}
