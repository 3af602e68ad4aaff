//! `required_providers` blocks.

use addrs::{Dialect, Name, Provider};
use cty::Value;
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Attribute, Block, Expr, StepKind};
use rustc_hash::FxHashMap;

use super::call::{invalid_constraint, version_constraints};
use super::common::{error, list};
use super::provider::check_local_name;
use crate::{Constraints, Module, RequiredProvider};

const BAD_ENTRY: &str = "Invalid required_providers object";

pub(super) fn required_providers(block: &Block, dialect: Dialect, diags: &mut Diagnostics) -> Vec<RequiredProvider> {
    block.body.just_attributes(diags).iter().filter_map(|attribute| entry(attribute, dialect, diags)).collect()
}

fn entry(attribute: &Attribute, dialect: Dialect, diags: &mut Diagnostics) -> Option<RequiredProvider> {
    let Attribute { name, expr, .. } = attribute;
    diags.report(check_local_name(&name.text, expr.span()))?;
    let mut required = RequiredProvider {
        name: name.text.clone(),
        provider: Provider::implied(&name.text, dialect),
        constraints: Constraints::default(),
        aliases: Default::default(),
        span: expr.span().clone(),
    };
    if let Ok(fields) = expr.as_map() {
        fields.iter().try_for_each(|(key, value)| field(&mut required, key, value, dialect, diags))?;
    } else if let Some(version) = expr.constant().ok().filter(|value| !value.is_container() && !value.is_null()) {
        required.constraints = provider_constraints(&version, expr.span(), diags)?;
    } else {
        diags.push(error(BAD_ENTRY, "Write an entry as NAME = { source = \"...\", version = \"...\" }.", expr.span()));
    }
    Some(required)
}

fn field(
    required: &mut RequiredProvider,
    key: &Expr,
    expr: &Expr,
    dialect: Dialect,
    diags: &mut Diagnostics,
) -> Option<()> {
    let text = expr.constant().ok().filter(|value| value.as_str().is_some());
    match diags.report(key.constant())?.as_str() {
        Some("version") => {
            let text =
                diags.report(text.ok_or_else(|| invalid_constraint("it must be a literal string", expr.span())))?;
            required.constraints = provider_constraints(&text, expr.span(), diags)?;
        }
        Some("source") => {
            let invalid = || error("Invalid source", "A provider's source must be a literal string.", expr.span());
            let source = Provider::parse(diags.report(text.ok_or_else(invalid))?.as_str()?, dialect);
            required.provider = diags.report(source.map_err(|it| error(it.summary, it.detail, expr.span())))?;
        }
        Some("configuration_aliases") => {
            let items = list(Some(expr), diags);
            required.aliases = items.iter().filter_map(|item| diags.report(alias(&required.name, item))).collect();
        }
        Some(other) => {
            let suggestion = diag::did_you_mean(other, ["source", "version", "configuration_aliases"]);
            let detail = format!(
                "An entry has only source, version and configuration_aliases; settings go in a provider block.{suggestion}"
            );
            return diags.report(Err(error(BAD_ENTRY, detail, key.span())));
        }
        None => return diags.report(Err(error("Invalid Attribute", "The keys of an entry are names.", key.span()))),
    }
    Some(())
}

fn alias(local_name: &str, item: &Expr) -> Result<Option<Name>, Diagnostic> {
    let path = item.as_traversal()?;
    match &path.steps[..] {
        [] if *path.root.text == *local_name => Ok(None),
        [lang::Step { kind: StepKind::Attribute(alias), .. }] if *path.root.text == *local_name => {
            Ok(Some(alias.clone()))
        }
        _ => {
            Err(error("Invalid configuration_aliases value", format!("Write each as {local_name}.ALIAS."), item.span()))
        }
    }
}

/// The text must be good by both of Terraform's readings of a constraint.
pub(super) fn provider_constraints(value: &Value, span: &Span, diags: &mut Diagnostics) -> Option<Constraints> {
    let text = diags.report(version_constraints(value, span))?.unwrap_or_default().to_string();
    diags.report(text.parse().map_err(|cause: String| invalid_constraint(&cause, span)))
}

/// Warns where one provider goes by two local names.
pub(super) fn warn_of_duplicates(module: &Module, diags: &mut Diagnostics) {
    let mut names = FxHashMap::<&Provider, &str>::default();
    let required = module.required_providers.values().map(|it| (&it.provider, &*it.name, &it.span));
    let configured = module.provider_configs.iter().map(|it| (&it.provider, &*it.address.local_name, &it.span));
    let implying = module.resources.values().filter(|resource| resource.provider_reference.is_none());
    let implied = implying.map(|it| (&it.provider, it.address.implied_provider(), &it.span));
    let undeclared = configured.chain(implied).filter(|(_, name, _)| !module.required_providers.contains_key(*name));
    for (provider, name, span) in required.chain(undeclared) {
        let first = *names.entry(provider).or_insert(name);
        if first != name && module.required_providers.contains_key(first) {
            let detail =
                format!("{} is called both {first:?} and {name:?} in this module. Use one name.", provider.short());
            diags.push(Diagnostic::warning("Duplicate required provider").detail(detail).at(span));
        }
    }
}
