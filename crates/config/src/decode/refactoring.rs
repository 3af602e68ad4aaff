//! `moved`, `removed` and `import` blocks.

use addrs::{Dialect, InstanceKey, ResourceMode, Target};
use diag::{Diagnostic, Diagnostics};
use lang::{Block, BodySchema, Expr};
use rustc_hash::FxHashMap;

use super::Blocks;
use super::address::{Part, parts, target, target_of};
use super::common::{constant_bool, duplicate, error};
use super::provider::provider_reference;
use super::provisioner::provisioners;
use crate::{Import, ImportIdentifier, ImportTarget, Module, Moved, Removed, RemovedTarget, When};

const MOVED: BodySchema = BodySchema { required: &["from", "to"], optional: &[], blocks: &[] };
const REMOVED: BodySchema = BodySchema {
    required: &["from"],
    optional: &[],
    blocks: &[("lifecycle", &[]), ("connection", &[]), ("provisioner", &["type"])],
};
const IMPORT: BodySchema =
    BodySchema { required: &["to"], optional: &["id", "identity", "for_each", "provider"], blocks: &[] };

pub(super) fn decode(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    module.moved = blocks.primary("moved").filter_map(|block| moved(block, diags)).collect();
    module.removed = blocks.primary("removed").filter_map(|block| removed(block, module.dialect, diags)).collect();
    let mut imported = FxHashMap::default();
    for block in blocks.primary("import") {
        let Some((import, constant_target)) = import(block, module, diags) else { continue };
        if let Some(address) = constant_target.map(|target| target.to_string())
            && let Some(first) = imported.insert(address.clone(), import.to.span.clone())
        {
            diags.push(duplicate(format!("Duplicate import configuration for {address:?}"), &import.to.span, &first));
        }
        module.imports.push(import);
    }
}

fn moved(block: &Block, diags: &mut Diagnostics) -> Option<Moved> {
    let content = block.body.content(&MOVED, diags);
    let mut end = |name| content.expr(name).and_then(|expr| Some((diags.report(target(expr))?, expr.span().clone())));
    let (from, to) = (end("from"), end("to"));
    let ((from, from_span), (to, to_span)) = from.zip(to)?;
    if matches!(from, Target::Module(_)) != matches!(to, Target::Module(_)) {
        let detail = "A resource can move only to a resource's address, and a module only to a module's.";
        return diags.report(Err(error("Invalid \"moved\" addresses", detail, &block.header)));
    }
    Some(Moved { from, to, from_span, to_span, span: block.header.clone() })
}

fn removed(block: &Block, dialect: Dialect, diags: &mut Diagnostics) -> Option<Removed> {
    let content = block.body.content(&REMOVED, diags);
    let from = content.expr("from").and_then(|expr| diags.report(removed_target(expr)));
    let settings = content.blocks_of("lifecycle").filter_map(|lifecycle| {
        let content = lifecycle.body.content(&BodySchema { optional: &["destroy"], ..BodySchema::default() }, diags);
        constant_bool(&content, "destroy", diags)
    });
    let stated = settings.last();
    let (destroy, is_implied) = (stated.unwrap_or(dialect.destroys_removed_objects()), stated.is_none());
    if is_implied && !destroy {
        let detail = "The objects will be forgotten, where Terraform would destroy them. Say which is meant, as in \
                      lifecycle { destroy = false }.";
        diags.push(Diagnostic::warning("Missing lifecycle from the removed block").detail(detail).at(&block.header));
    }
    let (provisioners, connection) = provisioners(&content, diags);
    let is_module = matches!(from, Some(RemovedTarget::Module(_)));
    for provisioner in provisioners.iter().filter(|provisioner| is_module || provisioner.when != When::Destroy) {
        let detail = "A removed block can have provisioners only for a resource, and only with when = destroy.";
        diags.push(error("Invalid provisioner block", detail, &provisioner.span));
    }
    if let Some(connection) = connection.as_ref().filter(|_| is_module) {
        diags.push(error("Invalid connection block", "A module has no provisioners to connect.", &connection.span));
    }
    Some(Removed { from: from?, destroy, is_implied, provisioners, connection, span: block.header.clone() })
}

fn removed_target(expr: &Expr) -> Result<RemovedTarget, Diagnostic> {
    let keyed = |kind| {
        let detail = "A removed block stands for a whole block that has left the configuration. Leave out the key.";
        Err(error(format!("{kind} instance keys not allowed"), detail, expr.span()))
    };
    match target(expr)? {
        target if target.module().steps().iter().any(|step| !step.key.is_none()) => keyed("Module"),
        Target::Module(module) => Ok(RemovedTarget::Module(module.path())),
        Target::Instance(_) => keyed("Resource"),
        Target::Resource(it) if it.resource.mode == ResourceMode::Managed => Ok(RemovedTarget::Resource(it.config())),
        Target::Resource(_) => {
            let detail =
                "Only managed resources need a removed block. For any other, deleting its own block is enough.";
            Err(error("Data source address not allowed", detail, expr.span()))
        }
    }
}

/// Also gives the target's address where it has no keys to evaluate.
fn import(block: &Block, module: &Module, diags: &mut Diagnostics) -> Option<(Import, Option<Target>)> {
    let content = block.body.content(&IMPORT, diags);
    let identifier = match (content.expr("id"), content.expr("identity")) {
        (Some(id), None) => ImportIdentifier::Id(id.clone()),
        (None, Some(identity)) => ImportIdentifier::Identity(identity.clone()),
        (id, identity) => {
            diags.push(error("Invalid import block", "Set exactly one of id and identity.", &block.header));
            ImportIdentifier::Id(id.or(identity).or(content.expr("to"))?.clone())
        }
    };
    let address = diags.report(content.expr("to")?.unquoted_json())?;
    let to = import_target(&address, diags)?;
    let provider_reference = content.expr("provider").and_then(|expr| provider_reference(expr, diags));
    if let Some(reference) = &provider_reference {
        let declared = module.resources.get(&to.resource.resource).map(|resource| &resource.provider_reference);
        let differs = declared.is_some_and(|own| own.as_ref().is_none_or(|own| own.address != reference.address));
        if differs || !to.resource.module.is_root() {
            let detail = "The target's own block, or the call of its module, decides its provider. This argument is \
                          only for generating configuration: remove it.";
            diags.push(error("Invalid import provider argument", detail, &reference.span));
        }
    }
    let local_name =
        provider_reference.as_ref().map_or(to.resource.resource.implied_provider(), |it| &it.address.local_name);
    let provider = module.provider(local_name);
    let for_each = content.expr("for_each").cloned();
    Some((
        Import { to, identifier, for_each, provider_reference, provider, span: block.header.clone() },
        target(&address).ok(),
    ))
}

fn import_target(expr: &Expr, diags: &mut Diagnostics) -> Option<ImportTarget> {
    let managed = match parts(expr) {
        Some(parts) => diags.report(instance(&parts, expr)),
        None => diags.report(expr.as_traversal()).and(None),
    };
    let invalid = || {
        error("Invalid import address", "The target of an import is an instance of a managed resource.", expr.span())
    };
    diags.report(managed.filter(|target| target.resource.resource.mode == ResourceMode::Managed).ok_or_else(invalid))
}

fn instance(parts: &[Part], expr: &Expr) -> Result<ImportTarget, Diagnostic> {
    // Each key stands in as its own position, by which its expression is found again.
    let steps = parts.iter().zip(0..).map(|(part, position)| match part.name() {
        Some(name) => addrs::Step::Name(name.clone()),
        None => addrs::Step::Key(InstanceKey::Int(position)),
    });
    let address = target_of(&steps.collect::<Vec<_>>(), expr.span())?.instance();
    let address =
        address.ok_or_else(|| error("Invalid address", "This names a module, not a resource.", expr.span()))?;
    let key = |key: &InstanceKey| match key {
        InstanceKey::Int(position) => parts.get(usize::try_from(*position).ok()?)?.key(),
        _ => None,
    };
    Ok(ImportTarget {
        resource: address.config(),
        module_keys: address.module.steps().iter().map(|step| key(&step.key)).collect(),
        key: key(&address.key),
        span: expr.span().clone(),
    })
}
