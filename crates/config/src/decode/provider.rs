//! `provider` blocks, and references to them.

use addrs::{LocalProviderConfig, Provider};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Block, BodySchema, Expr, StepKind};

use super::address::{Part, parts};
use super::common::{constant_string, duplicate, error, refuse_reserved, traversal};
use super::declaration::Declaration;
use super::requirements::provider_constraints;
use super::{Blocks, nothing_to_override};
use crate::{Module, ProviderConfig, ProviderReference};

const RESERVED: [&str; 3] = ["count", "depends_on", "source"];

const PROVIDER: BodySchema = BodySchema {
    required: &[],
    optional: &["alias", "version", "count", "depends_on", "for_each", "source"],
    blocks: &[("_", &[]), ("lifecycle", &[]), ("locals", &[])],
};

pub(super) fn decode(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    for block in blocks.primary("provider") {
        let Some(config) = provider_config(block, module, diags) else { continue };
        match module.provider_configs.find(config.address.alias.as_deref(), |first| first.address == config.address) {
            Some(first) => diags.push(duplicate("Duplicate provider configuration", &config.span, &first.span)),
            None => module.provider_configs.push(config),
        }
    }
    for block in blocks.overrides("provider") {
        let Some(config) = provider_config(block, module, diags) else { continue };
        match module.provider_configs.find_mut(config.address.alias.as_deref(), |base| base.address == config.address) {
            Some(base) => {
                base.body = base.body.overridden_by(&config.body);
                base.for_each = config.for_each.or(base.for_each.take());
                if !config.constraints.is_empty() {
                    base.constraints = config.constraints;
                }
            }
            // A default configuration exists whether or not it has a block.
            None if config.address.alias.is_none() => module.provider_configs.push(config),
            None => diags.push(nothing_to_override("Missing base provider configuration for override", &config.span)),
        }
    }
}

/// Reads a `provider` block, whose name means what it does in `module`.
pub fn provider_config(block: &Block, module: &Module, diags: &mut Diagnostics) -> Option<ProviderConfig> {
    let declaration = Declaration::from(block);
    let (content, body) = declaration.split(&PROVIDER, diags);
    let local_name = declaration.name();
    diags.report(check_local_name(&local_name, &block.header))?;
    refuse_reserved(&content, &["lifecycle", "locals"], "provider", diags);
    for name in RESERVED.iter().filter_map(|name| content.attribute(name)).map(|attribute| &attribute.name) {
        let detail = format!(
            "A provider block cannot have {:?}. For a provider's own argument of that name, put it inside a block named _.",
            name.text
        );
        diags.push(error("Reserved argument name in provider block", detail, &name.span));
    }
    let alias = constant_string(&content, "alias", diags);
    if content.expr("alias").is_some() && !alias.as_deref().is_some_and(syntax::is_identifier) {
        diags.push(Diagnostic::error("Invalid provider configuration alias").detail(format!(
            "The alias of the provider at {} must be a name of letters, digits, underscores and dashes.",
            block.header,
        )));
    }
    let for_each = content.expr("for_each").cloned();
    if let Some(expr) = for_each.as_ref().filter(|_| content.expr("alias").is_none()) {
        let detail = "A default configuration has only one instance. Give this block an alias.";
        diags.push(error("Alias required when using \"for_each\"", detail, expr.span()));
    }
    let constraints = content.expr("version").and_then(|version| {
        diags.push(
            Diagnostic::warning("Version constraints inside provider configuration blocks are deprecated")
                .detail("Move the constraint to this provider's entry in required_providers.")
                .at(version.span()),
        );
        provider_constraints(&diags.report(version.constant())?, version.span(), diags)
    });
    Some(ProviderConfig {
        provider: module.provider(&local_name),
        address: LocalProviderConfig { local_name, alias: alias.map(Into::into) },
        constraints: constraints.unwrap_or_default(),
        for_each,
        body,
        span: block.header.clone(),
    })
}

pub(super) fn check_local_name(name: &str, span: &Span) -> Result<(), Diagnostic> {
    let cause = match Provider::normalize_part(name) {
        Ok(normal) if normal == name => return Ok(()),
        Ok(_) => "it must be in lower case",
        Err(cause) => cause,
    };
    Err(error("Invalid provider local name", format!("{name:?} cannot name a provider: {cause}."), span))
}

/// The same as [`provider_reference`], where a key may choose one instance of the configuration.
pub(super) fn provider_instance(expr: &Expr, diags: &mut Diagnostics) -> Option<ProviderReference> {
    let parts = expr.unquoted_json().ok().as_ref().and_then(parts);
    let Some([name, alias, key]) = parts.as_deref() else { return provider_reference(expr, diags) };
    let (Some(name), Some(alias), Some(key)) = (name.name(), alias.name(), Part::key(key)) else {
        return provider_reference(expr, diags);
    };
    diags.report(check_local_name(name, expr.span()))?;
    let address = LocalProviderConfig { local_name: name.clone(), alias: Some(alias.clone()) };
    Some(ProviderReference { address, key: Some(key), span: expr.span().clone() })
}

pub(super) fn provider_reference(expr: &Expr, diags: &mut Diagnostics) -> Option<ProviderReference> {
    let invalid = || {
        let detail = "Name a provider configuration as NAME or NAME.ALIAS. Only the key of one with for_each, in brackets after the alias, can be an expression.";
        error("Invalid provider configuration reference", detail, expr.span())
    };
    let path = if expr.is_quoted_string() {
        traversal(expr, "references", diags)?
    } else {
        diags.report(expr.as_traversal().map_err(|_| invalid()))?
    };
    let alias = match &path.steps[..] {
        [] => None,
        [lang::Step { kind: StepKind::Attribute(alias), .. }] => Some(alias.clone()),
        _ => return diags.report(Err(invalid())),
    };
    diags.report(check_local_name(&path.root.text, &path.root.span))?;
    Some(ProviderReference {
        address: LocalProviderConfig { local_name: path.root.text, alias },
        key: None,
        span: expr.span().clone(),
    })
}
