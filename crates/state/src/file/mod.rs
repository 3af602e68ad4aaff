//! Terraform's state file. Format 4 is written, and the older ones are read too.

mod document;
mod legacy;
mod read;
mod write;

pub use document::{Document, Fingerprint};
pub(crate) use read::ObjectReader;
pub(crate) use write::ObjectWriter;

use std::sync::Arc;

use cty::json::Writer;
use diag::Diagnostic;

use crate::{CheckResult, Instance, Object, State};

/// A state with the facts that order it among other versions of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct StateFile {
    /// The release that wrote it.
    pub terraform_version: String,
    /// Grows whenever the contents change.
    pub serial: u64,
    /// Chosen for a workspace's first state, and kept by all that follow from it.
    pub lineage: String,
    pub state: State,
}

impl StateFile {
    /// Starts a lineage, at serial 0.
    pub fn new(state: State) -> Self {
        let lineage = uuid::Uuid::new_v4().to_string();
        Self { terraform_version: addrs::TERRAFORM_VERSION.into(), serial: 0, lineage, state }
    }

    /// Other contents, under the next serial of this lineage.
    pub fn successor(&self, state: State) -> Self {
        let mut next =
            Self { terraform_version: String::new(), serial: self.serial, lineage: self.lineage.clone(), state };
        next.advance();
        next
    }

    pub(crate) fn advance(&mut self) {
        self.serial = self.serial.saturating_add(1);
        self.terraform_version = addrs::TERRAFORM_VERSION.into();
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Diagnostic> {
        read::file(bytes)
    }

    /// The document, laid out as Terraform lays it out.
    pub fn to_bytes(&self) -> Vec<u8> {
        Document::new(self).to_bytes()
    }
}

impl State {
    /// Whether both would be read back alike. Unlike `==`, this ignores the order of lists, the spelling of JSON and
    /// resources without instances.
    pub fn is_same(&self, other: &State) -> bool {
        let resources = |state| State::filled_resources(state);
        resources(self).count() == resources(other).count()
            && resources(self).zip(resources(other)).all(|((address, resource), (other_address, other))| {
                address == other_address
                    && resource.provider == other.provider
                    && resource.instances.keys().eq(other.instances.keys())
                    && resource.instances.values().zip(other.instances.values()).all(|(a, b)| a.is_same(b))
            })
            && self.outputs == other.outputs
            && self.sorted_checks() == other.sorted_checks()
    }

    fn filled_resources(&self) -> impl Iterator<Item = (&addrs::AbsResource, &crate::Resource)> {
        self.resources.iter().filter(|(_, resource)| resource.instances.values().any(|instance| !instance.is_empty()))
    }

    /// Terraform's order changes from run to run.
    fn sorted_checks(&self) -> Vec<CheckResult> {
        let mut checks = self.checks.clone();
        checks.sort_by(|a, b| a.address.cmp(&b.address));
        for check in &mut checks {
            check.objects.sort_by(|a, b| a.address.cmp(&b.address));
        }
        checks
    }
}

impl Instance {
    pub(crate) fn is_same(&self, other: &Instance) -> bool {
        self.objects().count() == other.objects().count()
            && self.objects().zip(other.objects()).all(|((a, object), (b, other))| a == b && is_same(object, other))
    }
}

fn is_same(a: &Arc<Object>, b: &Arc<Object>) -> bool {
    let written = |object: &Arc<Object>| {
        let mut json = Writer::compact(Vec::new());
        ObjectWriter::default().object(&mut json, &addrs::InstanceKey::None, None, None, object);
        json.finish()
    };
    Arc::ptr_eq(a, b) || a == b || (a.provider_key == b.provider_key && written(a) == written(b))
}
