//! Modules in OCI registries: `oci://HOST/REPOSITORY`, with `tag` or `digest`.

use super::address::Address;
use super::fetch::Fetcher;
use crate::archive::{self, Format};
use crate::error::{Result, fail};
use crate::files::Staging;
use crate::oci::{Reference, Repository};

const MODULE: &str = "application/vnd.opentofu.modulepkg";

pub(super) fn pull(Fetcher { network, progress }: &Fetcher, mut address: Address, staging: &Staging) -> Result<()> {
    let repository: Repository = address.location.trim_start_matches("oci://").parse()?;
    let written = address.url();
    let reference = match (address.take("tag"), address.take("digest")) {
        // One that is misspelt or empty must not come to mean the latest.
        (None, None) if written == address.location => Reference::Tag("latest".into()),
        (Some(tag), None) if address.url() == address.location => Reference::tag(tag)?,
        (None, Some(digest)) if address.url() == address.location => Reference::Digest(digest.parse()?),
        _ => fail!("an oci: source takes either \"tag\" or \"digest\", with a value, and nothing else"),
    };
    let Some(manifest) = repository.manifest(network, &reference)? else {
        fail!("{repository} does not exist, or has no such tag or digest")
    };
    repository.download(network, &manifest.of_type(MODULE)?.archive()?, &staging.download(), *progress)?;
    archive::unpack(&staging.download(), Format::Zip, &staging.path())
}
