//! Saved plans: what goes into one, where it is written, and getting its parts back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use addrs::Provider;
use config::{Config, Files, Manifest};
use diag::{Diagnostic, Diagnostics};
use plan::{Attachments, Origin, Plan, SavedPlan};
use provider::{Kind, ProviderSchema};
use rustix::fs::OFlags;
use sys::stdio::Output;
use views::Schemas;

use super::Operation;
use crate::command::Failure;
use crate::configuration::Root;
use crate::context::Context;
use crate::plugins::needed_providers;
use crate::{overwrite, streams};

/// Among the configuration's files, where no module's own file can be.
const MANIFEST: &str = "";

impl Operation<'_> {
    pub(crate) fn package(&self, plan: Plan) -> Result<SavedPlan, Diagnostic> {
        let stored = self.store.file();
        let origin = Origin {
            backend: self.backend.kind().into(),
            backend_config: self.backend.config_json(),
            workspace: self.workspace.clone(),
            lineage: stored.map(|file| file.lineage.clone()).unwrap_or_default(),
            serial: stored.map_or(0, |file| file.serial),
            state_options: self.state_options.clone(),
        };
        let snapshot = self.config.snapshot();
        let files = snapshot.files.into_iter().map(|(path, bytes)| (path, bytes.to_vec()));
        let attachments = Attachments {
            configuration: files.chain([(MANIFEST.into(), snapshot.manifest.to_bytes())]).collect(),
            lock_file: self.plugins.lock.to_string(),
            schemas: self.used_schemas(&plan)?,
        };
        Ok(SavedPlan { plan, origin, attachments })
    }

    /// Only the types in use are kept, since a large provider's whole schema has many megabytes.
    fn used_schemas(&self, plan: &Plan) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let changes = || plan.changes.iter().chain(&plan.drift);
        let configured = self.config.walk().flat_map(|config| config.module.resources.keys());
        let stored = plan.prior_state.resources.keys().map(|address| &address.resource);
        let resources = configured.chain(stored).chain(changes().map(|change| &change.address.resource));
        let types: BTreeSet<(Kind, &str)> =
            resources.map(|resource| (resource.mode.into(), &*resource.type_name)).collect();
        let providers = needed_providers(&self.config, &plan.prior_state);
        let schemas =
            self.plugins.schemas(providers.iter().chain(changes().map(|change| &change.provider.provider)))?;
        let encode = |schema: &ProviderSchema| schema.to_bytes(|kind, name| types.contains(&(kind, name)));
        Ok(schemas.iter().map(|(provider, schema)| (provider.to_string(), encode(schema))).collect())
    }
}

/// The configuration's files, each with its path from the root module.
pub(crate) fn sources(saved: &SavedPlan) -> impl Iterator<Item = (&str, &[u8])> {
    let files = saved.attachments.configuration.iter().filter(|(path, _)| *path != MANIFEST);
    files.map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
}

/// Where each module was found, as `init` records it.
pub(crate) fn manifest(saved: &SavedPlan) -> &[u8] {
    saved.attachments.configuration.get(MANIFEST).map_or(&[], Vec::as_slice)
}

/// The configuration that the plan was made from.
pub(crate) fn load_configuration(saved: &SavedPlan, diags: &mut Diagnostics) -> Option<Arc<Config>> {
    let manifest = diags.report(Manifest::parse(manifest(saved)).map_err(|cause| invalid(&cause)))?;
    let files = Files::Memory(sources(saved).map(|(path, bytes)| (path.to_owned(), bytes.into())).collect());
    Some(Arc::new(Root::read(files, ".", diags).tree(&manifest, &saved.plan.variables, diags)))
}

/// The same without its warnings, for a command that only looks at the plan.
pub(crate) fn configuration(cx: &Context, saved: &SavedPlan) -> Result<Arc<Config>, Failure> {
    cx.attempt(|errors| {
        let mut diags = Diagnostics::new();
        let config = load_configuration(saved, &mut diags);
        errors.extend(diags.into_iter().filter(Diagnostic::is_error));
        config
    })
}

pub(crate) fn schemas(saved: &mut SavedPlan) -> Result<Schemas, Diagnostic> {
    let decode = |(name, bytes): (String, Vec<u8>)| {
        let provider: Provider = name.parse().map_err(|error: addrs::ParseError| invalid(&error.detail))?;
        Ok((provider, Arc::new(ProviderSchema::from_bytes(bytes).map_err(|cause| invalid(&cause))?)))
    };
    std::mem::take(&mut saved.attachments.schemas).into_iter().map(decode).collect()
}

fn invalid(cause: &str) -> Diagnostic {
    Diagnostic::error("Invalid plan file").detail(format!("Part of the plan cannot be read: {cause}. Make a new plan."))
}

/// Where `-out` sends a plan.
pub(crate) struct Destination<'a> {
    path: &'a str,
    written: bool,
}

impl<'a> Destination<'a> {
    pub(crate) fn new(path: &'a str) -> Result<Self, Diagnostic> {
        if streams::names_stdout(path) && Output::Stdout.is_terminal() {
            return Err(Diagnostic::error("Refusing to write a plan to a terminal").detail(
                "A plan is binary data that may hold secrets. Pipe it into a program, or name a file with -out.",
            ));
        }
        if streams::names_stdout(path) && sys::stdio::stdout_is_closed() {
            return Err(Diagnostic::error("Failed to write plan file")
                .detail("Standard output is closed. Pipe the plan into a program, or name a file with -out."));
        }
        Ok(Self { path, written: false })
    }

    /// Whether it is a file that a later command can read.
    pub(crate) fn is_file(&self) -> bool {
        let is_descriptor = ["/dev/fd/", "/dev/std", "/proc/"].iter().any(|prefix| self.path.starts_with(prefix));
        self.path != "-" && !is_descriptor && fs::metadata(self.path).ok().is_none_or(|metadata| metadata.is_file())
    }

    pub(crate) fn write(&mut self, saved: &SavedPlan) -> Result<(), Diagnostic> {
        let failure = |cause: String| Diagnostic::error("Failed to write plan file").detail(cause);
        overwrite::check_unread("out", self.path)?;
        let bytes = saved.to_bytes().map_err(|error| failure(error.to_string()))?;
        self.written = true;
        let result = if streams::names_stdout(self.path) {
            Output::Stdout.write_all(&bytes)
        } else if self.is_file() {
            sys::disk::replace(Path::new(self.path), &bytes, sys::disk::PRIVATE).or_else(|error| match error.kind() {
                // A mounted file, or one in a folder that is not ours, can only be written in place.
                io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy | io::ErrorKind::ReadOnlyFilesystem => {
                    write_in_place(self.path, &bytes)
                }
                _ => Err(error),
            })
        } else {
            write_in_place(self.path, &bytes)
        };
        result.map_err(|error| failure(format!("{} cannot be written: {error}.", self.path)))
    }
}

/// A reader that is waiting at a FIFO gets an empty stream, and not an endless wait, when there is no plan to send.
impl Drop for Destination<'_> {
    fn drop(&mut self) {
        if !self.written && fs::metadata(self.path).is_ok_and(|metadata| metadata.file_type().is_fifo()) {
            drop(rustix::fs::open(self.path, OFlags::WRONLY | OFlags::NONBLOCK, rustix::fs::Mode::empty()));
        }
    }
}

fn write_in_place(path: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(sys::disk::PRIVATE).open(path)?;
    if file.metadata()?.is_file() {
        // Only its owner may do this, and whoever else lent us the file has chosen its mode.
        let _ = file.set_permissions(fs::Permissions::from_mode(sys::disk::PRIVATE));
    }
    file.write_all(bytes)
}
