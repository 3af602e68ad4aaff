//! Where configuration files come from, and which files in a directory count.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use diag::Diagnostic;

use super::{FileName, Manifest};
use crate::clean_path;

/// A configuration as a saved plan carries it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// Exact bytes, by the path that diagnostics show.
    pub files: BTreeMap<String, Arc<[u8]>>,
    pub manifest: Manifest,
}

#[derive(Clone, Debug)]
pub enum Files {
    /// Relative paths start from this directory.
    Disk(PathBuf),
    /// The files of a [`Snapshot`].
    Memory(BTreeMap<String, Arc<[u8]>>),
}

impl Files {
    /// The paths of a directory's configuration files, of any dialect.
    pub(super) fn module(&self, directory: &str) -> io::Result<Vec<String>> {
        self.list_where(directory, |name| FileName::parse(name).is_some())
    }

    /// The paths of a directory's files that end in one of the suffixes, in order. Hidden files are left out.
    pub fn list(&self, directory: &str, suffixes: &[&str]) -> io::Result<Vec<String>> {
        self.list_where(directory, |name| suffixes.iter().any(|suffix| name.ends_with(suffix)))
    }

    fn list_where(&self, directory: &str, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<String>> {
        let wanted = |name: &str| !name.starts_with('.') && wanted(name);
        let prefix = match clean_path(directory).as_str() {
            "." => String::new(),
            directory => format!("{}/", directory.trim_end_matches('/')),
        };
        let mut paths = Vec::new();
        match self {
            Self::Disk(base) => {
                for entry in std::fs::read_dir(base.join(directory))? {
                    let entry = entry?;
                    let name = entry.file_name().to_string_lossy().into_owned();
                    if wanted(&name) && !entry.file_type()?.is_dir() {
                        paths.push(format!("{prefix}{name}"));
                    }
                }
                paths.sort();
            }
            Self::Memory(files) => {
                let names = files.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
                paths.extend(
                    names.filter(|name| !name.contains('/') && wanted(name)).map(|name| format!("{prefix}{name}")),
                );
            }
        }
        Ok(paths)
    }

    /// Stops a little past the size of the largest file that can be parsed.
    pub fn read(&self, path: &str) -> Result<Arc<[u8]>, Diagnostic> {
        self.bytes(path).map_err(|error| Diagnostic::error("Failed to read file").detail(format!("{path}: {error}.")))
    }

    fn bytes(&self, path: &str) -> io::Result<Arc<[u8]>> {
        match self {
            Self::Disk(base) => {
                let mut bytes = Vec::new();
                let file = std::fs::File::open(base.join(path))?;
                io::Read::read_to_end(&mut io::Read::take(file, syntax::MAX_FILE_SIZE as u64 + 1), &mut bytes)?;
                Ok(bytes.into())
            }
            Self::Memory(files) => files.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into()),
        }
    }
}

/// The names of the variables files that load without being named, weakest first: `terraform.tfvars`, its JSON twin, and then
/// each `*.auto.tfvars` and its twin by name.
pub fn automatic_variable_files(directory: &std::path::Path) -> Vec<String> {
    let entries = directory.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json"));
    names.sort();
    let defaults = ["terraform.tfvars", "terraform.tfvars.json"].map(String::from);
    defaults.into_iter().filter(|name| directory.join(name).exists()).chain(names).collect()
}
