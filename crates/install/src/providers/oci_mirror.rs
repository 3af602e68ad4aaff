//! A mirror in an OCI registry: a repository for each provider, with an index of platforms under each version's tag.

use addrs::Provider;
use config::Version;

use super::Platform;
use super::package::{Location, Package, Trust};
use crate::error::{Context, Result, fail};
use crate::network::Network;
use crate::oci::{Descriptor, Digest, Reference, Repository};

const PROVIDER: &str = "application/vnd.opentofu.provider";
const TARGET: &str = "application/vnd.opentofu.provider-target";

/// The parts of a provider's address, as a template names them.
pub(crate) const PARTS: [&str; 3] = ["${hostname}", "${namespace}", "${type}"];

pub(crate) fn repository(template: &str, parts: [&str; 3]) -> Result<Repository> {
    let text = PARTS.iter().zip(parts).fold(template.to_owned(), |text, (name, part)| text.replace(name, part));
    text.parse().context(|| "repository_template gives no repository".into())
}

fn of_provider(template: &str, provider: &Provider) -> Result<Repository> {
    repository(template, [&provider.hostname, &provider.namespace, &provider.type_name])
}

/// A tag cannot have a `+`, and has `_` in its place.
pub(super) fn versions(network: &Network, template: &str, provider: &Provider) -> Result<Vec<Version>> {
    let tags = of_provider(template, provider)?.tags(network)?.into_iter().map(|tag| tag.replace('_', "+"));
    Ok(tags.filter_map(|tag| tag.parse().ok().filter(|version: &Version| version.to_string() == tag)).collect())
}

pub(super) fn package(
    network: &Network,
    template: &str,
    provider: &Provider,
    version: &Version,
    platform: &Platform,
) -> Result<Option<Package>> {
    let repository = of_provider(template, provider)?;
    let tag = Reference::tag(version.to_string().replace('+', "_"))?;
    let Some(index) = repository.manifest(network, &tag)? else { return Ok(None) };
    let fits = |target: &Descriptor| {
        target.artifact_type.as_ref().is_none_or(|kind| kind == TARGET)
            && target
                .platform
                .as_ref()
                .is_some_and(|it| it.os == platform.os && it.architecture == platform.architecture)
    };
    let digest = match &Vec::from_iter(index.of_type(PROVIDER)?.manifests.into_iter().filter(fits))[..] {
        [] => return Ok(None),
        [target] => target.digest.parse()?,
        _ => fail!("{repository} has more than one package of this version for {platform}"),
    };
    let Some(image) = repository.manifest(network, &Reference::Digest(digest))? else {
        fail!("{repository} lists a package for {platform} that it does not have")
    };
    let layer = image.of_type(TARGET)?.archive()?;
    let expected = if let Digest::Sha256(sum) = &layer { vec![format!("zh:{sum}")] } else { Vec::new() };
    Ok(Some(Package { location: Location::Layer(repository, layer), expected, trust: Trust::Checksum }))
}
