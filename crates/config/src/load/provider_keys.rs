//! The checks on references to provider configurations that have `for_each`.

use diag::{Diagnostic, Diagnostics};
use lang::Expr;

use crate::{Config, ProviderReference, Repetition};

pub(super) fn check(config: &Config, diags: &mut Diagnostics) {
    for resource in config.module.resources.values() {
        let check = |reference| check_one(config, "resource", reference, &resource.repetition);
        diags.extend(resource.provider_reference.iter().filter_map(check));
    }
    for action in config.module.actions.values() {
        let check = |reference| check_one(config, "action", reference, &Repetition::Single);
        diags.extend(action.provider_reference.iter().filter_map(check));
    }
    for call in config.module.calls.values() {
        diags.extend(
            call.providers.iter().filter_map(|it| check_one(config, "module", &it.in_parent, &call.repetition)),
        );
    }
}

fn check_one(config: &Config, kind: &str, reference: &ProviderReference, user: &Repetition) -> Option<Diagnostic> {
    let (module, address) = (&config.module, &reference.address);
    let block = module.provider_config(&module.provider(&address.local_name), address.alias.as_deref());
    let detail = match (block.and_then(|block| block.for_each.as_ref()), &reference.key) {
        (Some(for_each), Some(_)) => return same_instances(kind, for_each, user),
        (Some(_), None) => format!("{address} has for_each, so choose one of its instances with a key in brackets."),
        // A test may supply the block.
        (None, Some(_)) if block.is_none() && config.path.is_root() => return None,
        (None, Some(_)) => format!("This module has no block for {address} with for_each, so leave out the key."),
        (None, None) => return None,
    };
    Some(Diagnostic::error(format!("Invalid {kind} provider configuration")).detail(detail).at(&reference.span))
}

fn same_instances(kind: &str, provider: &Expr, user: &Repetition) -> Option<Diagnostic> {
    let Repetition::ForEach(own) = user else { return None };
    let spelling = |expr: &Expr| expr.span().text().split_whitespace().collect::<String>();
    (own.has_references() && spelling(own) == spelling(provider)).then(|| {
        Diagnostic::warning(format!("Provider configuration for_each matches {kind}")).at(own.span()).detail(
            "Removing a key would take away the objects and the provider instance that has to destroy them, both at \
             once. Give this block a subset of the provider's keys, so that its instances can go first.",
        )
    })
}
