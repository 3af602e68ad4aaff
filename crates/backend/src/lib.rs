//! Stores and locks state: in local files, the clouds' storage, PostgreSQL, Consul, Kubernetes, or behind HTTP.
//!
//! A [`Backend`] is a configured place with workspaces, and a [`Store`] is one workspace's state, opened for a
//! command. Every call blocks. Layouts and locks are Terraform's, so both can work on one state.

mod azurerm;
mod backend;
mod codec;
mod coerce;
mod consul;
mod driver;
mod folders;
mod gcs;
mod heartbeat;
mod http;
mod inmem;
mod journals;
mod kinds;
mod kubernetes;
mod local;
mod lock;
mod options;
mod pg;
mod place;
mod recovery;
mod remote;
mod rescue;
mod s3;
mod seen;
mod settings;
mod store;
mod writer;

pub use backend::{Backend, DEFAULT_WORKSPACE};
pub use codec::{parse_state, state_bytes};
pub use coerce::{coerce, convert_setting};
pub use driver::Naming;
pub use kinds::{is_not_built, schema};
pub use local::StateFiles;
pub use options::{OpenOptions, Purpose};
pub use remote::{CLOUD, Host, Hosts, remote_host};
pub use rescue::RESCUE_FILE;
pub use store::{Store, Unsaved};
