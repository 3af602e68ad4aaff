//! Manifests, and the digests by which they name things.

use std::fmt;
use std::io::Read;
use std::str::FromStr;

use serde::Deserialize;
use sha2::{Sha256, Sha512};

use crate::error::{Context, Error, Result, fail};
use crate::hash;

pub(super) const MEDIA_TYPES: &str =
    "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json";

/// An image, which has layers, or an index of other manifests.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Manifest {
    artifact_type: String,
    layers: Vec<Descriptor>,
    pub(crate) manifests: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Descriptor {
    media_type: String,
    pub(crate) artifact_type: Option<String>,
    pub(crate) digest: String,
    pub(crate) platform: Option<Platform>,
}

#[derive(Deserialize)]
pub(crate) struct Platform {
    pub(crate) os: String,
    pub(crate) architecture: String,
}

/// In lower-case hexadecimal.
#[derive(Clone, Debug)]
pub(crate) enum Digest {
    Sha256(String),
    Sha512(String),
}

impl Manifest {
    pub(crate) fn of_type(self, wanted: &str) -> Result<Self> {
        if self.artifact_type != wanted {
            fail!("the artifact has the type {:?}, not {wanted:?}", self.artifact_type);
        }
        Ok(self)
    }

    /// The layer that holds the package.
    pub(crate) fn archive(&self) -> Result<Digest> {
        match Vec::from_iter(self.layers.iter().filter(|layer| layer.media_type == "archive/zip"))[..] {
            [layer] => layer.digest.parse(),
            ref all => fail!("the artifact has {} layers of the type archive/zip, and must have one", all.len()),
        }
    }
}

impl Digest {
    pub(super) fn check(&self, content: impl Read) -> Result<()> {
        let (wanted, actual) = match self {
            Self::Sha256(wanted) => (wanted, hash::of_stream::<Sha256>(content)),
            Self::Sha512(wanted) => (wanted, hash::of_stream::<Sha512>(content)),
        };
        let actual = hex::encode(actual.context(|| "cannot be read".into())?);
        if actual != *wanted {
            fail!("its digest is {actual}, not {self}");
        }
        Ok(())
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_sum = |sum: &str, length| {
            sum.len() == length && sum.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        match text.split_once(':') {
            Some(("sha256", sum)) if is_sum(sum, 64) => Ok(Self::Sha256(sum.into())),
            Some(("sha512", sum)) if is_sum(sum, 128) => Ok(Self::Sha512(sum.into())),
            _ => fail!("{text:?} is not a digest: write sha256 or sha512, a colon, and the sum in lower case"),
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sha256(sum) => write!(f, "sha256:{sum}"),
            Self::Sha512(sum) => write!(f, "sha512:{sum}"),
        }
    }
}
