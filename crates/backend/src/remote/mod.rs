//! State in HCP Terraform or a server with its API, for runs on this machine: the `remote` backend and the `cloud` block.
//!
//! The two differ only in how they choose workspaces, which is [`Mapping`].

mod api;
mod lock;
mod mapping;
mod organization;
mod workspace;

use std::path::Path;
use std::sync::Arc;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Block, NestedBlock, Nesting};

use self::api::Api;
pub(crate) use self::api::NO_HOSTS;
pub use self::api::{Host, Hosts};
use self::mapping::Mapping;
use self::organization::Organization;
use self::workspace::Workspace;
use crate::DEFAULT_WORKSPACE;
use crate::driver::{Driver, Naming, Result, Slot};
use crate::kinds::Kind;
use crate::settings::{Settings, optional, required, variable};

/// The kind under which a `cloud` block is recorded.
pub const CLOUD: &str = "cloud";

pub(crate) const REMOTE_KIND: Kind = Kind { name: "remote", schema: remote_schema, configure: configure_remote };
pub(crate) const CLOUD_KIND: Kind = Kind { name: CLOUD, schema: cloud_schema, configure: configure_cloud };

const USUAL_HOST: &str = "app.terraform.io";

fn remote_schema() -> Block {
    let block = required(Block::new(), "organization", "The organization that has the workspaces.");
    let workspaces = optional(Block::new(), &Type::String, "name prefix");
    optional(block, &Type::String, "hostname token").block("workspaces", NestedBlock::new(Nesting::Single, workspaces))
}

fn cloud_schema() -> Block {
    let workspaces = optional(optional(Block::new(), &Type::String, "name project"), &Type::Dynamic, "tags");
    optional(Block::new(), &Type::String, "hostname organization token")
        .block("workspaces", NestedBlock::new(Nesting::Single, workspaces))
}

struct Remote {
    organization: Arc<Organization>,
    mapping: Mapping,
}

/// The host that a backend with these settings talks to, if it is of either kind.
pub fn remote_host(kind: &str, config: &Value) -> Option<String> {
    [REMOTE_KIND.name, CLOUD].contains(&kind).then(|| host(kind, Settings::new(config, Path::new(""))))
}

fn host(kind: &str, settings: Settings<'_>) -> String {
    let variables: &[&str] = if kind == CLOUD { &["TF_CLOUD_HOSTNAME"] } else { &[] };
    settings.text_or("hostname", variables).unwrap_or_else(|| USUAL_HOST.into())
}

fn configure_remote(settings: Settings<'_>, hosts: Hosts<'_>) -> Result<Box<dyn Driver>> {
    let (name, mapping) = (settings.required("organization")?, Mapping::of_remote(settings)?);
    let api = Api::new(&host(REMOTE_KIND.name, settings), settings, hosts)?;
    Ok(Box::new(Remote { organization: Arc::new(Organization::new(api, name, None, None)?), mapping }))
}

fn configure_cloud(settings: Settings<'_>, hosts: Hosts<'_>) -> Result<Box<dyn Driver>> {
    let name = settings.text_or("organization", &["TF_CLOUD_ORGANIZATION"]).ok_or_else(|| {
        Diagnostic::error("Invalid or missing required argument")
            .detail("Set \"organization\" in the cloud block, or set TF_CLOUD_ORGANIZATION.")
    })?;
    let (mapping, tags) = Mapping::of_cloud(settings)?;
    let project = settings.nested("workspaces").and_then(|workspaces| workspaces.text("project"));
    let api = Api::new(&host(CLOUD, settings), settings, hosts)?;
    let organization = Organization::new(api, name, tags, project.or_else(|| variable(&["TF_CLOUD_PROJECT"])))?;
    // A slip in a pipeline's variable must not start a new workspace, from nothing.
    if let Some(selected) = variable(&["TF_WORKSPACE"]).filter(|_| !matches!(mapping, Mapping::Named(_)))
        && !organization.has(&selected)?
    {
        let detail = format!(
            "TF_WORKSPACE is {selected:?}, and the organization {} has no such workspace that fits the cloud block.",
            organization.name
        );
        return Err(Diagnostic::error("Invalid workspace selection").detail(detail).into());
    }
    Ok(Box::new(Remote { organization: Arc::new(organization), mapping }))
}

impl Driver for Remote {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        Ok(match &self.mapping {
            Mapping::Default(_) => None,
            Mapping::Named(name) | Mapping::Selected(name) => Some(vec![name.clone()]),
            Mapping::Tagged => Some(self.organization.list(None)?),
            Mapping::Prefixed(prefix) => {
                let names = self.organization.list(Some(prefix))?;
                let own = names.iter().filter_map(|name| name.strip_prefix(prefix)).filter(|name| !name.is_empty());
                Some(own.map(String::from).collect())
            }
        })
    }

    fn naming(&self) -> Naming<'_> {
        match &self.mapping {
            Mapping::Default(_) => Naming::Only(DEFAULT_WORKSPACE),
            Mapping::Named(name) | Mapping::Selected(name) => Naming::Only(name),
            Mapping::Prefixed(prefix) => Naming::Explicit { prefix },
            Mapping::Tagged => Naming::Explicit { prefix: "" },
        }
    }

    fn slot(&self, workspace: &str) -> Result<Box<dyn Slot>> {
        Ok(Box::new(Workspace::new(Arc::clone(&self.organization), self.mapping.name_on_server(workspace)?)))
    }

    fn create_workspace(&self, workspace: &str) -> Option<Result<()>> {
        Some(self.mapping.name_on_server(workspace).and_then(|name| self.organization.establish(&name).map(drop)))
    }
}
