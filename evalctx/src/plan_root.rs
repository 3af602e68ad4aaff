//! The `path.plan` directories of one plan and its apply, and the whole policy for them.
//!
//! Their paths end up in stored arguments, so each is the same text wherever the configuration is run: it is relative,
//! and made of nothing but the workspace and the module instance. For the same reason two runs cannot each have their own,
//! and the root has a lock.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use addrs::ModuleInstance;
use diag::{Diagnostic, Diagnostics};
use parking_lot::Mutex;
use plan::PlanFiles;
use sha2::{Digest, Sha256};
use sys::scratch::Root;

use crate::temp::warnings;

/// Not the data folder, which `TF_DATA_DIR` moves. The usual `.gitignore` covers this name.
const PARENT: &str = ".terraform";
/// A sweep, or the janitor of a killed run, has the lock for a moment.
const LEAST_PATIENCE: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(25);

pub struct PlanRoot {
    working_directory: PathBuf,
    /// From the working directory.
    path: String,
    held: Mutex<Option<Held>>,
}

struct Held {
    root: Root,
    /// By the name of its directory, the address of each module instance that has one.
    modules: BTreeMap<String, String>,
    made_parent: bool,
}

impl PlanRoot {
    /// Touches nothing yet. Runs with the same `scope`, which is usually the workspace, have the same paths.
    pub fn new(working_directory: PathBuf, scope: &str) -> Self {
        let digest = Sha256::digest(scope);
        let number = digest[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        Self {
            working_directory,
            path: format!("{PARENT}/{}", sys::scratch::claim_name(number)),
            held: Mutex::default(),
        }
    }

    /// The value of `path.plan`.
    pub fn path_of(&self, module: &ModuleInstance) -> String {
        format!("{}/{}", self.path, name_of(module))
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        text.contains(&self.path)
    }

    pub fn is_held(&self) -> bool {
        self.held.lock().is_some()
    }

    /// Takes the root, empty, unless this run has it already. It waits for another run for as long as `patience`.
    pub fn claim(&self, patience: Duration, is_interrupted: impl Fn() -> bool) -> Result<(), Diagnostic> {
        let (mut held, start, mut made_parent) = (self.held.lock(), Instant::now(), false);
        while held.is_none() {
            made_parent |= match fs::create_dir(self.parent()) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => false,
                made => made.map(|()| true).map_err(|error| self.unusable(&error))?,
            };
            let root = Root::claim(&self.working_directory.join(&self.path)).map_err(|error| self.unusable(&error))?;
            match root {
                Some(root) => *held = Some(Held { root, modules: BTreeMap::new(), made_parent }),
                None if start.elapsed() < patience.max(LEAST_PATIENCE) && !is_interrupted() => thread::sleep(PAUSE),
                None => {
                    return Err(Diagnostic::error("Error acquiring the lock on path.plan").detail(format!(
                        "Another run in this folder and workspace has its files in {}. Wait for it, use -lock-timeout \
                         to wait here, or run in another copy of the folder.",
                        self.path,
                    )));
                }
            }
        }
        Ok(())
    }

    /// Makes the instance's directory in the root that has been claimed, unless it is there.
    pub(crate) fn directory_of(&self, module: &ModuleInstance) -> Result<String, Diagnostic> {
        let (mut held, name) = (self.held.lock(), name_of(module));
        let held = held.as_mut().ok_or_else(|| self.unusable(&io::Error::other("this run has not claimed it")))?;
        if !held.modules.contains_key(&name) {
            sys::scratch::create_private(&held.root.path().join(&name)).map_err(|error| self.unusable(&error))?;
            held.modules.insert(name, module.to_string());
        }
        Ok(self.path_of(module))
    }

    /// What is there now.
    pub fn files(&self) -> Result<PlanFiles, Diagnostic> {
        let held = self.held.lock();
        let Some(held) = &*held else { return Ok(PlanFiles::default()) };
        PlanFiles::scan(held.root.path(), &held.modules).map_err(|error| {
            Diagnostic::error("Invalid file under path.plan").detail(format!("In {}, {error}", self.path))
        })
    }

    /// Writes a saved plan's files into the root, which has just been claimed.
    pub fn restore(&self, files: &mut PlanFiles) -> Result<(), Diagnostic> {
        let mut held = self.held.lock();
        let Some(held) = held.as_mut().filter(|_| files.is_packed()) else { return Ok(()) };
        held.modules.extend(files.directories.iter().map(|it| (it.name.clone(), it.module.clone())));
        files.restore(held.root.path()).map_err(|error| {
            Diagnostic::error("Failed to unpack the plan's files").detail(format!("{error}. Nothing was changed."))
        })
    }

    /// Removes the root and gives up its lock, and removes what dead runs have left. Whatever stays is a warning.
    pub fn remove(&self) -> Diagnostics {
        let Some(mut held) = self.held.lock().take() else {
            return warnings(sys::scratch::sweep_claims(&self.parent()));
        };
        let remains = held.root.remove();
        if held.made_parent {
            _ = fs::remove_dir(self.parent());
        }
        warnings(remains)
    }

    fn parent(&self) -> PathBuf {
        self.working_directory.join(PARENT)
    }

    fn unusable(&self, error: &io::Error) -> Diagnostic {
        Diagnostic::error("Failed to create directory for path.plan").detail(format!(
            "{} cannot be used: {error}. Its place is the same everywhere, so {PARENT} in this folder must be writable.",
            self.path,
        ))
    }
}

impl Drop for PlanRoot {
    fn drop(&mut self) {
        if self.is_held() {
            self.remove();
        }
    }
}

/// A digest, so that no instance key becomes part of a path.
fn name_of(module: &ModuleInstance) -> String {
    hex::encode(&Sha256::digest(module.to_string())[..16])
}
