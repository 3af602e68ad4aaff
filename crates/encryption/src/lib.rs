//! Seals and opens states, plans and journals, in OpenTofu's stored form.
//!
//! An `encryption` block evaluates to an [`Encryption`], which has a [`Cipher`] for each thing that is stored. A cipher
//! is a method and its fallbacks, and a method takes its key from a key provider. Evaluating asks no server and runs no
//! program: each key is fetched on first need, and kept for the run. The cryptography is AWS-LC's.

mod cipher;
mod envelope;
mod environment;
mod evaluate;
mod gcm;
mod journal;
mod keys;
mod method;
mod program;
mod providers;
mod scope;
mod secrets;

use std::collections::BTreeMap;

use addrs::AbsResourceInstance;

pub use cipher::{Cipher, OpenError, Opened};
pub use envelope::{Stamp, may_be_json};
pub use environment::merged;

/// The default seals nothing.
#[derive(Clone, Default)]
pub struct Encryption {
    pub state: Cipher,
    pub plan: Cipher,
    remote_default: Cipher,
    remote_states: BTreeMap<addrs::Name, Cipher>,
}

impl Encryption {
    /// For the state that a `terraform_remote_state` reads. One instance may be named, or all of them.
    pub fn remote_state(&self, address: &AbsResourceInstance) -> &Cipher {
        let name = &address.resource.name;
        let path = address.module.to_string();
        let place = path.strip_prefix("module.").map(|path| format!("{path}.")).unwrap_or_default();
        let calls: String = address.module.steps().iter().map(|step| format!("{}.", step.name)).collect();
        let names = [format!("{place}{name}{}", address.key), format!("{place}{name}"), format!("{calls}{name}")];
        names.iter().find_map(|name| self.remote_states.get(name.as_str())).unwrap_or(&self.remote_default)
    }
}
