//! `terraform` blocks.

use diag::{Diagnostic, Diagnostics};
use lang::{Block, BodySchema, Content};

use super::call::version_constraints;
use super::common::{at_most_one, duplicate, error, unsupported};
use super::provider::check_local_name;
use super::{Blocks, encryption, requirements};
use crate::{Backend, FileName, Module, ProviderMeta};

const TERRAFORM: BodySchema = BodySchema {
    required: &[],
    optional: &["required_version", "experiments", "language"],
    blocks: &[
        ("backend", &["type"]),
        ("cloud", &[]),
        ("encryption", &[]),
        ("state_store", &["type"]),
        ("required_providers", &[]),
        ("provider_meta", &["provider"]),
    ],
};

pub(super) fn decode(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    let primary = gather(&blocks.primary, diags);
    apply(&primary, module, diags);
    for file in &blocks.overrides {
        apply(&gather(file, diags), module, diags);
    }
    for block in primary.blocks_of("provider_meta") {
        let Some(meta) = provider_meta(block, module, diags) else { continue };
        match module.provider_metas.iter().find(|first| first.local_name == meta.local_name) {
            Some(first) => diags.push(duplicate("Duplicate provider_meta block", &meta.span, &first.span)),
            None => module.provider_metas.push(meta),
        }
    }
}

/// The content of all the `terraform` blocks, in which an argument may occur more than once.
fn gather(blocks: &[Block], diags: &mut Diagnostics) -> Content {
    let mut all = Content::default();
    for block in blocks.iter().filter(|block| &*block.kind.text == "terraform") {
        let content = block.body.content(&TERRAFORM, diags);
        check_language(&content, diags);
        all.attributes.extend(content.attributes);
        all.blocks.extend(content.blocks);
    }
    all
}

fn check_language(content: &Content, diags: &mut Diagnostics) {
    diags.extend(content.blocks_of("state_store").map(unsupported));
    if let Some(experiments) = content.attribute("experiments") {
        let detail = "Experiments exist only in alpha releases of Terraform. Remove this argument.";
        diags.push(error("Module uses experimental features", detail, &experiments.name.span));
    }
    if let Some(language) = content.expr("language").filter(|language| language.as_keyword() != Some("TF2021")) {
        let summary =
            if language.as_keyword().is_some() { "Unsupported language edition" } else { "Invalid language edition" };
        diags.push(error(summary, "The only edition is TF2021, written without quotes.", language.span()));
    }
}

/// Sets what the content has, and leaves the rest as it was.
fn apply(content: &Content, module: &mut Module, diags: &mut Diagnostics) {
    let mut versions =
        content.attributes.iter().filter(|attribute| &*attribute.name.text == "required_version").peekable();
    if versions.peek().is_some() {
        let constraints = versions.filter_map(|attribute| {
            let value = diags.report(attribute.expr.constant())?;
            Some((diags.report(version_constraints(&value, attribute.expr.span()))??, attribute.span.clone()))
        });
        module.required_versions = constraints.collect();
    }
    let backend = at_most_one(content.blocks_of("backend"), "Duplicate 'backend' configuration block", diags);
    let cloud = at_most_one(content.blocks_of("cloud"), "Duplicate HCP Terraform configurations", diags);
    if let (Some(backend), Some(cloud)) = (backend, cloud) {
        let detail =
            format!("The cloud block at {} also says where state is kept. Remove one of the two.", cloud.header);
        diags.push(error(
            "Conflicting 'cloud' and 'backend' configuration blocks are present",
            detail,
            &backend.header,
        ));
    }
    if backend.is_some() || cloud.is_some() {
        (module.backend, module.cloud) = (backend.map(state_location), cloud.map(state_location));
    }
    if let Some(block) = at_most_one(content.blocks_of("encryption"), "Duplicate encryption configuration", diags) {
        let given = encryption(&block.body, &block.header, diags);
        module.encryption = Some(match module.encryption.take() {
            Some(base) => base.overridden_by(given),
            None => given,
        });
    }
    if let Some(block) =
        at_most_one(content.blocks_of("required_providers"), "Duplicate required providers configuration", diags)
    {
        let entries = requirements::required_providers(block, module.dialect, diags);
        module.required_providers.extend(entries.into_iter().map(|entry| (entry.name.clone(), entry)));
    }
}

fn state_location(block: &Block) -> Backend {
    let name = block.labels.first().unwrap_or(&block.kind);
    Backend {
        type_name: name.text.clone(),
        body: block.body.clone(),
        type_span: name.span.clone(),
        span: block.header.clone(),
    }
}

fn provider_meta(block: &Block, module: &Module, diags: &mut Diagnostics) -> Option<ProviderMeta> {
    for attribute in block.body.just_attributes(diags) {
        diags.report(attribute.expr.constant());
    }
    let local_name = block.labels.first()?.text.clone();
    diags.report(check_local_name(&local_name, &block.header))?;
    Some(ProviderMeta {
        provider: module.provider(&local_name),
        local_name,
        body: block.body.clone(),
        span: block.header.clone(),
    })
}

pub(super) fn unmet_versions(module: &Module) -> Vec<Diagnostic> {
    let (product, current) = (module.dialect.product(), module.dialect.version());
    let unmet = module.required_versions.iter().filter_map(|(constraints, span)| {
        if constraints.names_prerelease() {
            let detail = "This constraint cannot name a prerelease. Leave out the part after the dash.";
            return Some(error("Invalid required_version constraint", detail, span).topic(diag::Topic::InvalidVersion));
        }
        let releases = module.dialect.releases(FileName::parse(span.file().name()).is_some_and(FileName::is_tofu));
        (!constraints.allows_any(releases)).then(|| {
            let detail = format!(
                "Tuff implements {product} {current}, and this module asks for {constraints}. If the module works \
                 with {current}, widen its constraint."
            );
            error(format!("Unsupported {product} Core version"), detail, span).topic(diag::Topic::UnmetVersion)
        })
    });
    unmet.collect()
}
