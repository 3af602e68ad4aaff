//! The names of the files beside a state.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The path with something before and after its last part.
pub(super) fn sibling(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    let mut name = OsString::from(prefix);
    name.extend([path.file_name().unwrap_or_default(), suffix.as_ref()]);
    path.with_file_name(name)
}

/// As [`sibling`], with a name that the usual `*.tfstate.*` in `.gitignore` covers whatever the state is called.
pub(super) fn ignored(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    // With `.tfstate` alone, the states `prod` and `prod.tfstate` would share their files.
    let cover = if path.extension().is_some_and(|extension| extension == "tfstate") { "" } else { ".tuff.tfstate" };
    sibling(path, prefix, &format!("{cover}{suffix}"))
}

/// A state's journal, and the name that version 0.1.0 gave it.
pub(crate) fn journals(state: &Path) -> [PathBuf; 2] {
    [ignored(state, "", ".journal"), sibling(state, "", ".journal")]
}
