//! The checks on provider configurations that pass from one module to another.

use addrs::{LocalProviderConfig, Provider};
use diag::{Diagnostic, Diagnostics, Severity, Span};

use crate::{Config, Module, ModuleCall, PassedProvider, ProviderConfig};

/// A module as one call uses it.
struct Called<'a> {
    config: &'a Config,
    call: &'a ModuleCall,
    parent: &'a Module,
}

pub(super) fn check(root: &Config, diags: &mut Diagnostics) {
    check_calls(root, None, None, diags);
    root.walk().for_each(|config| super::provider_keys::check(config, diags));
}

/// `restriction` is the nearest `count`, `for_each` or `depends_on` on the way from the root.
fn check_calls(config: &Config, own_call: Option<&ModuleCall>, restriction: Option<&Span>, diags: &mut Diagnostics) {
    for call in config.module.calls.values() {
        for passed in call.providers.iter().filter(|passed| passed.in_parent.address.alias.is_none()) {
            diags.extend(check_available(&config.module, own_call, passed));
        }
        let Some(child) = config.children.get(&call.name) else { continue };
        let own = call.repetition.expr().map(|expr| expr.span()).or(call.depends_on.first().map(|first| &first.span));
        let restriction = own.or(restriction);
        let called = Called { config: child, call, parent: &config.module };
        called.check_own_blocks(restriction, diags);
        called.check_aliases(diags);
        call.providers.iter().for_each(|passed| called.check_passed(passed, diags));
        check_calls(child, Some(call), restriction, diags);
    }
}

fn configures(block: &ProviderConfig) -> bool {
    !block.is_empty() || !block.constraints.is_empty()
}

fn block<'a>(module: &'a Module, address: &LocalProviderConfig) -> Option<&'a ProviderConfig> {
    module.provider_configs.find(address.alias.as_deref(), |block| block.address == *address)
}

fn passed_as<'a>(call: &'a ModuleCall, address: &LocalProviderConfig) -> Option<&'a PassedProvider> {
    call.providers.find(address.alias.as_deref(), |passed| passed.in_child.address == *address)
}

/// Whether a module has the default configuration that it passes on.
fn check_available(module: &Module, own_call: Option<&ModuleCall>, passed: &PassedProvider) -> Option<Diagnostic> {
    let address = &passed.in_parent.address;
    if block(module, address).is_some_and(|block| own_call.is_none() || configures(block)) {
        return None;
    }
    if !module.required_providers.contains_key(&address.local_name) {
        let assumed = module.provider(&address.local_name).short();
        let detail = format!("{address} is taken to be {assumed}. Say so in this module's required_providers.");
        return Some(Diagnostic::warning("Reference to undefined provider").detail(detail).at(&passed.in_parent.span));
    }
    let call = own_call.filter(|call| passed_as(call, address).is_none())?;
    let detail =
        format!("This module passes {address} on by name, so add {address} = {address} to this call's providers.");
    Some(Diagnostic::warning("Missing required provider configuration").detail(detail).at(&call.span))
}

impl Called<'_> {
    fn check_own_blocks(&self, restriction: Option<&Span>, diags: &mut Diagnostics) {
        let path = &self.config.path;
        let (configured, empty): (Vec<_>, Vec<_>) =
            self.config.module.provider_configs.iter().partition(|it| configures(it));
        if let (Some(first), Some(restriction)) = (configured.first(), restriction) {
            let detail = format!(
                "{path} configures a provider itself, at {}. Move that block to the root module, and pass it in.",
                first.span,
            );
            diags.push(
                Diagnostic::error("Module is incompatible with count, for_each, and depends_on")
                    .detail(detail)
                    .at(restriction),
            );
        }
        for PassedProvider { in_child, .. } in
            configured.iter().filter_map(|block| passed_as(self.call, &block.address))
        {
            let detail = format!(
                "{path} has its own provider block for {}. Remove that block, or this entry.",
                in_child.address
            );
            diags.push(Diagnostic::error("Cannot override provider configuration").detail(detail).at(&in_child.span));
        }
        for block in empty {
            let detail = "A module now says which providers it expects in required_providers, with \
                          configuration_aliases for those that have an alias. Declare it there, and remove this block.";
            diags.push(Diagnostic::warning("Redundant empty provider block").detail(detail).at(&block.span));
        }
    }

    fn aliases(&self) -> impl Iterator<Item = LocalProviderConfig> {
        self.config.module.required_providers.values().flat_map(|required| {
            required
                .aliases
                .iter()
                .map(|alias| LocalProviderConfig { local_name: required.name.clone(), alias: alias.clone() })
        })
    }

    fn check_aliases(&self, diags: &mut Diagnostics) {
        for address in self.aliases().filter(|address| passed_as(self.call, address).is_none()) {
            let detail = format!("The module expects to be given {address}. Add it to this call's providers argument.");
            diags.push(Diagnostic::error("Missing required provider configuration").detail(detail).at(&self.call.span));
        }
    }

    fn check_passed(&self, passed: &PassedProvider, diags: &mut Diagnostics) {
        let (module, path) = (&self.config.module, &self.config.path);
        let address = &passed.in_child.address;
        let expected = module.provider(&address.local_name);
        let required = module.required_providers.get(&address.local_name);
        let declared = required.is_some_and(|it| address.alias.is_none() || it.aliases.contains(&address.alias))
            || block(module, address).is_some_and(|block| !configures(block));
        if !declared {
            let is_default = expected == Provider::new(module.dialect.registry(), "hashicorp", &expected.type_name);
            let severity = if is_default { Severity::Warning } else { Severity::Error };
            let detail = format!(
                "{path} declares no {address}, so it is taken to be {}. Declare it in that module's \
                 required_providers, with configuration_aliases if it has an alias.",
                expected.short(),
            );
            diags.push(
                Diagnostic::new(severity, "Reference to undefined provider").detail(detail).at(&passed.in_child.span),
            );
        }
        let given = self.parent.provider(&passed.in_parent.address.local_name);
        if given != expected {
            let detail = format!(
                "{} is {} here, but {address} is {} in {path}. Give both the same source in required_providers.",
                passed.in_parent.address,
                given.short(),
                expected.short(),
            );
            diags.push(Diagnostic::error("Provider type mismatch").detail(detail).at(&passed.in_child.span));
        }
    }
}
