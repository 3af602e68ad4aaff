//! Stores and locks state: in local files, S3, Google Cloud Storage, PostgreSQL, Consul, or behind HTTP.
//!
//! A [`Backend`] is a configured place with workspaces, and a [`Store`] is one workspace's state, opened for a
//! command. Every call blocks. Layouts and locks are Terraform's, so both can work on one state.

mod backend;
mod driver;
mod kinds;
mod local;
mod lock;
mod recovery;
mod settings;
mod store;

pub use backend::{Backend, DEFAULT_WORKSPACE};
pub use kinds::schema;
pub use local::StateFiles;
pub use store::{OpenOptions, Store, Unsaved};
