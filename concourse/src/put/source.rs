//! What a put adds to the root module and its modules, all of which is taken out again at the end.

use std::fs;
use std::path::{Path, PathBuf};

use config::FileName;

use crate::files;
use crate::{Request, Result, invalid};

/// The data directory's name in the private folder.
pub(super) const DATA_DIR: &str = "data";
const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Override files apply in the order of their names, and this one must win.
const BACKEND_FILE: &str = "zzz_concourse_backend_override.tf";
const IMPORTS_FILE: &str = "zzz_concourse_imports.tf";

pub(super) struct Source {
    root: PathBuf,
    added: Vec<PathBuf>,
    /// The module's own lock file, while a plan's stands in for it.
    set_aside: Option<(PathBuf, PathBuf)>,
}

impl Source {
    /// Makes the root module the working directory.
    pub(super) fn enter(request: &Request, directory: &Path) -> Result<Self> {
        let given = request.terraform_source.as_ref().ok_or_else(|| invalid("A put needs params.terraform_source."))?;
        let root = directory.join(given);
        std::env::set_current_dir(&root)
            .map_err(|cause| invalid(format!("terraform_source {given:?} cannot be used: {cause}.")))?;
        Ok(Self { root, added: Vec::new(), set_aside: None })
    }

    /// The data directory records the backend's credentials, so it lies in a private folder. It is reached through
    /// its usual name, which keeps `path.module` the same from one build to the next.
    pub(super) fn impose_backend(&mut self, kind: &str, private: &Path) -> Result<()> {
        let (link, data) = (self.root.join(".terraform"), private.join(DATA_DIR));
        let cleared = if link.is_dir() || link.is_symlink() {
            fs::remove_dir_all(&link).or_else(|_| fs::remove_file(&link))
        } else {
            Ok(())
        };
        let linked = cleared.and_then(|()| fs::create_dir(&data)).and_then(|()| sys::disk::link(&data, &link));
        linked.map_err(|cause| files::failure("write", &link, cause))?;
        self.added.push(link);
        self.generate(BACKEND_FILE, &format!("terraform {{\n  backend {} {{}}\n}}\n", syntax::quote(kind)))
    }

    pub(super) fn add_imports(&mut self, blocks: &str) -> Result<()> {
        self.generate(IMPORTS_FILE, blocks)
    }

    fn generate(&mut self, name: &str, text: &str) -> Result<()> {
        self.check_read(&self.root.join(name))?;
        self.added.push(self.root.join(name));
        files::write(&self.root.join(name), text, sys::disk::PUBLIC)
    }

    /// Links a file into a folder, or into the root module.
    pub(super) fn place(&mut self, file: &Path, folder: Option<&Path>) -> Result<()> {
        let folder = folder.unwrap_or(&self.root);
        let Some(name) = file.file_name().filter(|_| file.is_file()) else {
            return Err(invalid(format!("The override {} is not a file.", file.display())));
        };
        if !folder.is_dir() {
            return Err(invalid(format!(
                "{} is not a folder. A dst must exist before init, so it cannot be a downloaded module.",
                folder.display()
            )));
        }
        let link = folder.join(name);
        self.check_read(&link)?;
        sys::disk::link(file, &link)
            .map_err(|cause| invalid(format!("The override cannot be placed at {}: {cause}.", link.display())))?;
        self.added.push(link);
        Ok(())
    }

    /// A file that one of the module's own hides would be passed over in silence.
    fn check_read(&self, path: &Path) -> Result<()> {
        let twin = path.to_str().and_then(FileName::parse).and_then(FileName::hidden_by);
        twin.filter(|twin| !self.added.contains(twin)).map_or(Ok(()), |twin| {
            Err(invalid(format!(
                "{} would not be read, since {} hides it. Rename one.",
                path.display(),
                twin.display()
            )))
        })
    }

    /// Has init choose the very providers that a plan was made with.
    pub(super) fn use_lock_file(&mut self, text: &str) -> Result<()> {
        let (path, aside) = (self.root.join(LOCK_FILE), self.root.join(format!("{LOCK_FILE}.set-aside")));
        if fs::rename(&path, &aside).is_ok() {
            self.set_aside = Some((aside, path));
        }
        self.generate(LOCK_FILE, text)
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        // None of these holds a secret, and Concourse discards a put's copy of its inputs.
        self.added.iter().for_each(|path| drop(fs::remove_file(path)));
        self.set_aside.iter().for_each(|(aside, path)| drop(fs::rename(aside, path)));
    }
}
