//! Which workspace a folder uses.

use std::io;
use std::path::PathBuf;

use backend::DEFAULT_WORKSPACE;
use diag::Diagnostic;

use crate::{Result, Workdir};

impl Workdir<'_> {
    /// The one in the options, else the one last selected.
    pub fn workspace(&self) -> Result<String> {
        if let Some(name) = &self.options.workspace {
            return if is_workspace_name(name) {
                Ok(name.clone())
            } else {
                Err(Diagnostic::error("Invalid workspace name set using TF_WORKSPACE")
                    .detail(format!("{name:?} cannot serve as one segment of a path or a URL."))
                    .into())
            };
        }
        let path = self.selection_file();
        let problem = match sys::disk::read_text(&path) {
            Ok(text) if text.trim().is_empty() => return Ok(DEFAULT_WORKSPACE.into()),
            Ok(text) if is_workspace_name(text.trim()) => return Ok(text.trim().into()),
            Ok(_) => "it does not hold a workspace's name".to_owned(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(DEFAULT_WORKSPACE.into()),
            Err(error) => error.to_string(),
        };
        Err(Diagnostic::error("Failed to read the current workspace")
            .detail(format!("{} cannot be used: {problem}. Remove it and select a workspace again.", path.display()))
            .into())
    }

    /// Records the workspace for later work in this folder.
    pub fn select_workspace(&self, name: &str) -> Result<()> {
        let path = self.selection_file();
        sys::disk::replace_with_folders(&path, name.as_bytes(), sys::disk::PUBLIC).map_err(|error| {
            let detail = format!("{} could not be written: {error}.", path.display());
            Diagnostic::error("Failed to select workspace").detail(detail).into()
        })
    }

    fn selection_file(&self) -> PathBuf {
        self.data_dir().join("environment")
    }
}

/// A name must serve unescaped as one segment of a path or a URL.
pub fn is_workspace_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c))
}
