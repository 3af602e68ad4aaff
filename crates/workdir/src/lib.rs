//! From a folder to a locked state, a plan and an applied state.
//!
//! A [`Workdir`] finds what `init` has left in a folder, and begins an [`Operation`] there. Every relative path starts
//! from that folder. Nothing here prints: whatever has to be said or asked goes to the [`User`].

mod backend;
mod configuration;
mod dialect;
mod early;
mod encrypted;
mod inputs;
mod operation;
mod options;
mod parallelism;
mod plugins;
mod provider_settings;
pub mod saved_plan;
mod user;
mod workdir;
mod workspace;

pub use self::backend::{BackendRequest, StateOptions, check_backend_type, not_local};
pub use self::configuration::Root;
pub use self::dialect::DialectChoice;
pub use self::encrypted::is_sealed_plan;
pub use self::inputs::{Given, Inputs};
pub use self::operation::Operation;
pub use self::options::Options;
pub use self::plugins::{Plugins, inherited, needed_providers, providers_in};
pub use self::user::{Notice, Question, Shield, User};
pub use self::workdir::Workdir;
pub use self::workspace::is_workspace_name;

/// Warnings that come with a success go to [`User::note`].
pub type Result<T> = std::result::Result<T, diag::Diagnostics>;
