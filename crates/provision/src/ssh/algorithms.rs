//! The algorithms that are offered to a host.

use russh::{Preferred, cipher, kex, mac};

/// russh's own, and after them what Terraform also offers, for FIPS-only and older hosts. DSA is broken, and left out.
pub(super) fn offered() -> Preferred {
    let mut offered = Preferred::default();
    let exchanges = [kex::ECDH_SHA2_NISTP256, kex::ECDH_SHA2_NISTP384, kex::ECDH_SHA2_NISTP521, kex::DH_G14_SHA1];
    offered.kex.to_mut().extend(exchanges);
    offered.cipher.to_mut().push(cipher::AES_128_GCM);
    offered.mac.to_mut().push(mac::HMAC_SHA1);
    offered
}

pub(super) fn disagreement(theirs: &[String], ours: &[String]) -> String {
    // These announce features, in the list of key exchanges.
    let listed = |names: &[String]| {
        let names = names.iter().filter(|name| !name.starts_with("ext-info-") && !name.starts_with("kex-strict-"));
        names.cloned().collect::<Vec<_>>().join(", ")
    };
    format!(
        "the host has only {}, which Tuff does not use. Enable one of these there: {}",
        listed(theirs),
        listed(ours)
    )
}
