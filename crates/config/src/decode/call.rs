//! `module` blocks.

use addrs::Dialect;
use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{BodySchema, Expr};

use super::common::{check_name, constant_bool, depends_on, duplicate, error, refuse_reserved, repetition, required};
use super::declaration::Declaration;
use super::lifecycle;
use super::provider::{provider_instance, provider_reference};
use crate::{ByAlias, ModuleCall, ModuleConstraints, ModuleSource, PassedProvider};

pub(super) const MODULE_CALL: BodySchema = BodySchema {
    required: &["source"],
    optional: &["version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"],
    blocks: &[("_", &[]), ("lifecycle", &[]), ("locals", &[]), ("provider", &["type"])],
};

pub(super) fn module_call(declaration: &Declaration, diags: &mut Diagnostics) -> ModuleCall {
    declaration.block.labels.iter().for_each(|name| check_name(name, "Invalid module instance name", diags));
    let (content, body) = declaration.split(&MODULE_CALL, diags);
    let enabled = lifecycle::of_call(&content, diags);
    let reserved = ["locals", "provider", "lifecycle"];
    refuse_reserved(&content, if enabled.is_some() { &reserved[..2] } else { &reserved }, "module", diags);
    ModuleCall {
        name: declaration.name(),
        source: required(&content, "source", declaration.block),
        version: content.attribute("version").cloned(),
        repetition: lifecycle::with_enabled(repetition(&content, diags), enabled.as_ref(), diags),
        depends_on: depends_on(&content, diags),
        providers: content.expr("providers").map(|expr| passed_providers(expr, diags)).unwrap_or_default(),
        ignore_nested_deprecations: constant_bool(&content, "ignore_nested_deprecations", diags).unwrap_or(false),
        body,
        span: declaration.block.header.clone(),
    }
}

/// Reads a `providers` argument.
pub fn passed_providers(expr: &Expr, diags: &mut Diagnostics) -> ByAlias<PassedProvider> {
    let mut passed = ByAlias::<PassedProvider>::default();
    for (key, value) in diags.report(expr.as_map()).unwrap_or_default() {
        let (Some(in_child), Some(in_parent)) = (provider_reference(&key, diags), provider_instance(&value, diags))
        else {
            continue;
        };
        match passed.find(in_child.address.alias.as_deref(), |first| first.in_child.address == in_child.address) {
            Some(first) => diags.push(duplicate("Duplicate provider address", &in_child.span, &first.in_child.span)),
            None => passed.push(PassedProvider { in_child, in_parent }),
        }
    }
    passed
}

/// Reads the text of a `source` argument.
pub fn module_source(
    text: &str,
    version: Option<&ModuleConstraints>,
    dialect: Dialect,
    span: &Span,
) -> Result<ModuleSource, Diagnostic> {
    match ModuleSource::parse(text, dialect) {
        Ok(source @ ModuleSource::Registry { .. }) => Ok(source),
        _ if version.is_some() => {
            let detail = "Only a module from a registry, written [HOST/]NAMESPACE/NAME/SYSTEM, can have a version. \
                          Remove the version argument; for a repository, add ?ref=TAG to the source instead.";
            Err(error("Invalid registry module source address", detail, span))
        }
        parsed => parsed
            .map_err(|cause| error("Invalid module source address", format!("This cannot be used: {cause}."), span)),
    }
}

/// Reads the value of a `version` or `required_version` argument. Null constrains nothing.
pub fn version_constraints(value: &Value, span: &Span) -> Result<Option<ModuleConstraints>, Diagnostic> {
    let text = cty::convert(value, &Type::String).map_err(|error| error.message);
    text.and_then(|text| text.as_str().map(str::parse).transpose()).map_err(|cause| invalid_constraint(&cause, span))
}

pub(super) fn invalid_constraint(cause: &str, span: &Span) -> Diagnostic {
    let detail = format!("This cannot be read: {cause}. A constraint looks like \"~> 1.2\" or \">= 1.2.0, < 2.0.0\".");
    error("Invalid version constraint", detail, span)
}
