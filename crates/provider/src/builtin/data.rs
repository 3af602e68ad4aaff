//! The resource `terraform_data`, which exists only in state.

use std::sync::LazyLock;

use cty::{Path, Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};

use crate::{ImportTarget, MoveRequest, Object, Planned, ProviderDiagnostic, ProviderDiagnostics, RawState};

pub(super) static BLOCK: LazyLock<Block> = LazyLock::new(|| {
    Block::new()
        .attribute("id", Attribute::computed(Type::String))
        .attribute("input", Attribute::optional(Type::Dynamic))
        .attribute("output", Attribute::computed(Type::Dynamic))
        .attribute("triggers_replace", Attribute::optional(Type::Dynamic))
});

pub(super) fn identity_block() -> Block {
    Block::new().attribute("id", Attribute::required(Type::String).described("The object's id."))
}

/// `template` lends its attribute names, and its type where that stays the same.
fn object(template: &Value, id: Value, output: Value) -> Value {
    let (input, triggers) = (template.member("input"), template.member("triggers_replace"));
    template.with_values(vec![id, input.clone(), output, triggers.clone()])
}

pub(super) fn validate(config: &Value, diags: &mut ProviderDiagnostics) {
    for name in ["id", "output"].into_iter().filter(|name| !config.member(name).is_null()) {
        let detail = "terraform_data sets it by itself. Remove it from the resource's block.";
        let diagnostic = Diagnostic::error(format!("{name:?} attribute is read-only")).detail(detail);
        diags.push(ProviderDiagnostic::placeless(diagnostic));
    }
}

pub(super) fn decode(state: RawState<'_>) -> Result<Value, Diagnostic> {
    decode_as(state, BLOCK.implied_type())
}

fn decode_as(state: RawState<'_>, ty: &Type) -> Result<Value, Diagnostic> {
    let failure = |cause: String| {
        Diagnostic::error("Failed to decode resource from state")
            .detail(format!("The stored attributes cannot be read: {cause}. Restore the state from a backup."))
    };
    match state {
        RawState::Json(json) => cty::json::decode_lenient(json, ty).map_err(|error| failure(error.with_path())),
        RawState::Flat(_) => Err(failure("they are in the flat form of Terraform 0.11".into())),
    }
}

pub(super) fn plan(prior: &Value, proposed: &Value) -> Planned {
    let differs = |name| prior.member(name) != proposed.member(name);
    let input = proposed.member("input");
    let future_output = || Value::unknown(input.ty().clone());
    let mut requires_replace = Vec::new();
    let value = if proposed.is_null() {
        proposed.clone()
    } else if prior.is_null() || differs("triggers_replace") {
        if !prior.is_null() {
            requires_replace.push(Path::new().attr("triggers_replace"));
        }
        let output = if input.is_null() { input.clone() } else { future_output() };
        object(proposed, Value::unknown_not_null(Type::String), output)
    } else if differs("input") {
        object(proposed, proposed.member("id").clone(), future_output())
    } else {
        proposed.clone()
    };
    Planned { object: Object::new(value), requires_replace, legacy_type_system: false }
}

pub(super) fn apply(planned: &Value) -> Value {
    if planned.is_null() {
        return planned.clone();
    }
    let known = |name| Some(planned.member(name)).filter(|value| value.is_known()).cloned();
    let id = known("id").unwrap_or_else(|| Value::string(uuid::Uuid::new_v4().to_string()));
    object(planned, id, known("output").unwrap_or_else(|| planned.member("input").clone()))
}

pub(super) fn import(target: ImportTarget<'_>) -> Value {
    let id = match target {
        ImportTarget::Id(id) => Value::string(id),
        ImportTarget::Identity(identity) => identity.member("id").unmarked_deep(),
    };
    BLOCK.empty_value().with_attr("id", id)
}

/// Takes over a `null_resource`, from whichever registry its provider came.
pub(super) fn take_over(request: MoveRequest<'_>) -> Result<Value, Diagnostic> {
    let MoveRequest { source_provider: provider, source_type, .. } = request;
    let unsupported = |what| {
        Diagnostic::error(format!("Unsupported source {what} for move operation")).detail(format!(
            "Only a null_resource of hashicorp/null can be moved to terraform_data, not a {source_type} of {}.",
            provider.short()
        ))
    };
    if (&*provider.namespace, &*provider.type_name) != ("hashicorp", "null") {
        return Err(unsupported("provider"));
    }
    if source_type != "null_resource" {
        return Err(unsupported("resource type"));
    }
    let source_shape = Type::object([("id", Type::String), ("triggers", Type::map(Type::String))]);
    let source = decode_as(request.source_state, &source_shape)?;
    let target = BLOCK.empty_value().with_attr("id", source.member("id").clone());
    // An object is what the same literal gives as `triggers_replace`, so the move causes no replacement.
    let triggers = source.member("triggers");
    let entries = triggers.entries().map(|(key, value)| (key.clone(), value.clone()));
    Ok(if triggers.is_null() { target } else { target.with_attr("triggers_replace", Value::object(entries)) })
}
