//! Addresses of modules, resources, actions and providers.
//!
//! All are cheap to clone, print as Terraform writes them, and sort in the order in which it lists them.

mod action;
mod dialect;
mod key;
mod module;
mod parse;
mod provider;
mod resource;
mod target;

pub use action::{AbsActionInstance, Action, ActionEvent};
pub use dialect::Dialect;
pub use key::{DeposedKey, InstanceKey};
pub use module::{ModuleInstance, ModulePath, ModuleStep};
pub use parse::{ParseError, Step};
pub use provider::{AbsProviderConfig, LocalProviderConfig, Provider};
pub use resource::{AbsResource, AbsResourceInstance, ConfigResource, Resource, ResourceMode};
pub use target::{Target, Targeting, Targets};

/// An identifier, shared between the addresses that hold it.
pub type Name = std::sync::Arc<str>;

/// The release of Terraform that Tuff stands in for: to `required_version`, to providers, and in the files that both read.
pub const TERRAFORM_VERSION: &str = "1.15.5";
