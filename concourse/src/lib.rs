//! The Concourse resource: `check`, `in` and `out`.
//!
//! A put runs the `terraform` executable for everything that needs a configuration. State is read, and plans are kept,
//! through the backend directly, so `check` and `in` need no configuration and no provider.

mod activity;
mod check;
mod credentials;
mod encrypted;
mod fields;
mod files;
mod get;
mod log;
mod outputs;
mod protocol;
mod put;
mod request;
mod storage;
mod stored_plan;
mod terraform;
mod workspaces;

use std::path::{Path, PathBuf};

use diag::{Diagnostic, Diagnostics};

use crate::log::Log;
pub use crate::request::Request;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Check,
    /// A get, into this folder.
    In(&'a Path),
    /// A put, whose inputs are in this folder.
    Out(&'a Path),
}

/// What a step needs of the program that it runs in.
pub struct Host<'a> {
    /// The `terraform` executable.
    pub executable: PathBuf,
    /// What `terraform -v` prints.
    pub version: String,
    /// Takes the build log.
    pub log: &'a (dyn Fn(&str) + Sync),
}

/// Returns the JSON document for standard output.
///
/// The process must have [`Request::environment`] already. A put changes the working directory.
pub fn run(step: Step, request: &Request, host: &Host) -> Result<String, Diagnostics> {
    let log = Log::new(host.log, &request.credentials());
    let response = match step {
        Step::Check => check::run(request).map(|versions| serde_json::json!(versions)),
        Step::In(directory) => get::run(request, directory, host, &log).map(|response| serde_json::json!(response)),
        Step::Out(directory) => put::run(request, directory, host, &log).map(|response| serde_json::json!(response)),
    };
    response.map(|response| response.to_string())
}

type Result<T, E = Diagnostics> = std::result::Result<T, E>;

fn error(summary: &str, detail: impl Into<String>) -> Diagnostics {
    Diagnostic::error(summary).detail(detail).into()
}

fn invalid(detail: impl Into<String>) -> Diagnostics {
    error("Invalid Concourse request", detail)
}
