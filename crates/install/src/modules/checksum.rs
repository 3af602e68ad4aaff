//! The `checksum` of an archive's address: a sum, or `file:` and the address of a list of sums.

use std::path::Path;

use url::Url;

use super::address::Address;
use crate::error::{Context, Result, fail};
use crate::hash;
use crate::network::Network;

pub(super) struct Checksum {
    /// Empty if the length has to tell.
    kind: String,
    sum: String,
}

impl Checksum {
    pub(super) fn take(address: &mut Address, network: &Network) -> Result<Option<Self>> {
        let Some(given) = address.take("checksum") else { return Ok(None) };
        let (kind, sum) = given.split_once(':').unwrap_or(("", &given));
        if kind != "file" {
            return Ok(Some(Self { kind: kind.into(), sum: sum.into() }));
        }
        let list = read(sum, network).context(|| "cannot read the list of checksums".into())?;
        match list.lines().find_map(|line| Self::listed(line, address.location)) {
            Some(checksum) => Ok(Some(checksum)),
            None => fail!("the list of checksums has none for this archive"),
        }
    }

    /// A line is `SUM`, `SUM NAME` or `KIND (NAME) = SUM`.
    fn listed(line: &str, location: &str) -> Option<Self> {
        let (kind, name, sum) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [sum] => ("", None, sum),
            [sum, name] => ("", Some(name.trim_start_matches('*')), sum),
            [kind, name, "=", sum] => (kind, Some(name.trim_matches(['(', ')'])), sum),
            _ => return None,
        };
        let is_it = name.is_none_or(|name| location.ends_with(&format!("/{}", name.trim_start_matches("./"))));
        is_it.then(|| Self { kind: kind.to_lowercase(), sum: sum.into() })
    }

    pub(super) fn check(&self, archive: &Path) -> Result<()> {
        let sum = match (&*self.kind, self.sum.len()) {
            ("md5", _) | ("", 32) => hash::of_file::<md5::Md5>(archive),
            ("sha1", _) | ("", 40) => hash::of_file::<sha1::Sha1>(archive),
            ("sha256", _) | ("", 64) => hash::of_file::<sha2::Sha256>(archive),
            ("sha512", _) | ("", 128) => hash::of_file::<sha2::Sha512>(archive),
            _ => fail!("checksum must be md5, sha1, sha256 or sha512, then a colon and the sum"),
        };
        let sum = hex::encode(sum.context(|| "cannot read the archive".into())?);
        if !sum.eq_ignore_ascii_case(&self.sum) {
            fail!("the archive has the checksum {sum}, not {}", self.sum);
        }
        Ok(())
    }
}

fn read(address: &str, network: &Network) -> Result<String> {
    if let Some(url) = net::web_address(address) {
        return Ok(String::from_utf8_lossy(&network.http.get(&url, None)?.successful()?.body).into());
    }
    let path = Url::parse(address).ok().and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| address.into());
    sys::disk::read_text(&path).context(|| path.display().to_string())
}
