//! The kinds of backend, by name.

use diag::Diagnostic;
use lang::schema::Block;

use crate::driver::{Driver, Result};
use crate::remote::Hosts;
use crate::settings::Settings;
use crate::{azurerm, consul, gcs, http, inmem, kubernetes, local, pg, remote, s3};

pub(crate) struct Kind {
    pub name: &'static str,
    pub schema: fn() -> Block,
    pub configure: fn(Settings<'_>, Hosts<'_>) -> Result<Box<dyn Driver>>,
}

const KINDS: &[Kind] = &[
    local::KIND,
    azurerm::KIND,
    remote::CLOUD_KIND,
    consul::KIND,
    gcs::KIND,
    http::KIND,
    inmem::KIND,
    kubernetes::KIND,
    pg::KIND,
    remote::REMOTE_KIND,
    s3::KIND,
];

/// Terraform has these too.
const NOT_BUILT: &[&str] = &["cos", "oci", "oss"];

/// The settings of a kind of backend. The error for an unsupported kind names it.
pub fn schema(name: &str) -> Result<Block, Diagnostic> {
    find(name).map(|kind| (kind.schema)())
}

/// Whether this is one of Terraform's backends that Tuff does not have.
pub fn is_not_built(name: &str) -> bool {
    NOT_BUILT.contains(&name)
}

pub(crate) fn find(name: &str) -> Result<&'static Kind, Diagnostic> {
    KINDS.iter().find(|kind| kind.name == name).ok_or_else(|| {
        let problem = if is_not_built(name) {
            format!(
                "Tuff does not have Terraform's {name:?} backend. Use Terraform here, or have it migrate the state."
            )
        } else {
            format!("There is no backend named {name:?}.")
        };
        let names: Vec<_> = KINDS.iter().map(|kind| kind.name).filter(|name| *name != remote::CLOUD).collect();
        Diagnostic::error("Unsupported backend type")
            .detail(format!("{problem} The backends are {}.", names.join(", ")))
    })
}
