//! State in Kubernetes Secrets, locked by a Lease.
//!
//! The requests are ours: `kube` and `k8s-openapi` would add minutes to every build, for two kinds of object.

mod cluster;
mod exec;
mod kubeconfig;
mod lease;
mod objects;
mod oidc;
mod secrets;

use std::collections::BTreeMap;
use std::sync::Arc;

use cty::Type;
use lang::schema::{Block, NestedBlock, Nesting};
use state::Document;

use self::cluster::Cluster;
use self::lease::Lease;
use self::objects::{Labels, Metadata, Objects};
use self::secrets::Secrets;
use crate::driver::{Driver, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::seen::Seen;
use crate::settings::{Settings, invalid, optional, required};

pub(crate) const KIND: Kind = Kind { name: "kubernetes", schema, configure: |settings, _| configure(settings) };

/// The labels by which a state is found.
const IS_STATE: &str = "tfstate";
const SUFFIX: &str = "tfstateSecretSuffix";
const WORKSPACE: &str = "tfstateWorkspace";

const TEXTS: &str = "
    namespace host username password token client_certificate client_key cluster_ca_certificate proxy_url
    config_path config_context config_context_auth_info config_context_cluster";

fn schema() -> Block {
    let (list, map) = (Type::list(Type::String), Type::map(Type::String));
    let exec = required(required(Block::new(), "api_version", ""), "command", "");
    let exec = optional(optional(exec, &list, "args"), &map, "env");
    let block = required(Block::new(), "secret_suffix", "The end of each Secret's name, after tfstate-WORKSPACE-.");
    let block =
        optional(optional(block, &Type::String, TEXTS), &Type::Bool, "in_cluster_config insecure load_config_file");
    optional(optional(block, &list, "config_paths"), &map, "labels")
        .block("exec", NestedBlock::new(Nesting::Single, exec))
}

struct Namespace {
    secrets: Objects,
    leases: Objects,
    suffix: String,
    labels: Labels,
}

fn configure(settings: Settings<'_>) -> Result<Box<dyn Driver>> {
    let suffix = settings.required("secret_suffix")?;
    if !is_name(&suffix) {
        return Err(invalid("secret_suffix", NAME));
    } else if suffix.rsplit('-').next().is_some_and(|last| last.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(invalid(
            "secret_suffix",
            "must not end in a hyphen and a number, as the parts of a large state do",
        ));
    }
    let namespace = settings.text_or("namespace", &["KUBE_NAMESPACE"]).unwrap_or_else(|| "default".into());
    if !is_name(&namespace) {
        return Err(invalid("namespace", NAME));
    }
    let cluster = Arc::new(Cluster::new(kubeconfig::connection(settings)?)?);
    Ok(Box::new(Namespace {
        secrets: Objects::new(&cluster, "v1", "Secret", &namespace),
        leases: Objects::new(&cluster, "coordination.k8s.io/v1", "Lease", &namespace),
        suffix,
        labels: settings.map("labels"),
    }))
}

const NAME: &str =
    "must be at most 63 lower-case letters, digits, dots and hyphens, with a letter or digit at each end";

/// Whether the text can be both a label's value and part of an object's name.
fn is_name(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches(['-', '.']) == text
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
}

impl Driver for Namespace {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let found = self.secrets.list(&format!("{IS_STATE}=true,{SUFFIX}={}", self.suffix))?;
        Ok(Some(found.into_iter().filter_map(|mut secret| secret.labels.remove(WORKSPACE)).collect()))
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        if !is_name(workspace) {
            let detail = format!("In the kubernetes backend a workspace's name {NAME}. {workspace:?} is not.");
            return Err(diag::Diagnostic::error("Invalid workspace name").detail(detail).into());
        }
        let name = format!("tfstate-{workspace}-{}", self.suffix);
        let own = [(IS_STATE, "true"), (SUFFIX, &self.suffix), (WORKSPACE, workspace)];
        let mut labels = BTreeMap::from([("app.kubernetes.io/managed-by".into(), "terraform".into())]);
        labels.extend(self.labels.clone().into_iter().chain(own.map(|(key, value)| (key.into(), value.into()))));
        Ok(Box::new(Place {
            lease: Lease::new(self.leases.clone(), Metadata::new(format!("lock-{name}"), labels.clone())),
            secrets: Secrets::new(self.secrets.clone(), Metadata::new(name, labels)),
            seen: Seen::default(),
        }))
    }
}

struct Place {
    secrets: Secrets,
    lease: Lease,
    seen: Seen<Option<Metadata>>,
}

impl Slot for Place {
    fn location(&self) -> String {
        self.secrets.location()
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        let document = self.seen.read(&self.secrets)?;
        if self.lease.is_held() {
            self.secrets.finish()?;
        }
        Ok(Some(document))
    }

    fn put(&self, document: &Document<'_>) -> Result<()> {
        self.lease.keep()?;
        self.seen.replace(&self.secrets, &document.to_bytes())?;
        self.secrets.finish()
    }

    fn delete(&self) -> Result<()> {
        self.lease.delete_after(|| self.secrets.delete())
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        self.lease.take(info).map(Some)
    }

    fn unlock(&self, id: &str) -> Result<()> {
        self.lease.release(id)
    }
}
