//! The temporary directories of one walk, and the whole policy for them.
//!
//! They lie side by side in one private root, which is made on first use.

use std::io;
use std::path::{Path, PathBuf};

use addrs::ModuleInstance;
use diag::{Diagnostic, Diagnostics};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use sys::scratch::{Reclaimed, Remains, Root};

pub struct TempRoot {
    parent: PathBuf,
    /// With the number of directories in it.
    root: Mutex<Option<(Root, usize)>>,
    /// By address, since a destroy provisioner may run before its module is expanded, or in one that is gone.
    modules: Mutex<FxHashMap<ModuleInstance, String>>,
    /// The same, the other way round.
    owners: Mutex<FxHashMap<PathBuf, ModuleInstance>>,
    /// The paths of the temporary files.
    files: Mutex<FxHashSet<String>>,
    earlier: Mutex<FxHashMap<PathBuf, Reclaimed>>,
}

impl TempRoot {
    /// Touches nothing yet.
    pub fn new(parent: PathBuf) -> Self {
        Self {
            parent,
            root: Mutex::new(None),
            modules: Mutex::default(),
            owners: Mutex::default(),
            files: Mutex::default(),
            earlier: Mutex::default(),
        }
    }

    pub(crate) fn directory_of(&self, module: &ModuleInstance) -> Result<String, Diagnostic> {
        let mut modules = self.modules.lock();
        if let Some(path) = modules.get(module) {
            return Ok(path.clone());
        }
        let path = self.allocate()?;
        modules.insert(module.clone(), path.clone());
        self.owners.lock().insert(PathBuf::from(&path), module.clone());
        Ok(path)
    }

    /// The module instance in whose `path.temp` a path lies.
    pub fn owner_of(&self, path: &Path) -> Option<ModuleInstance> {
        let owners = self.owners.lock();
        path.ancestors().find_map(|directory| owners.get(directory)).cloned()
    }

    /// The path for a temporary file, in a directory of its own.
    pub fn place_for_file(&self, name: &str) -> Result<String, Diagnostic> {
        let path = format!("{}/{name}", self.allocate()?);
        self.files.lock().insert(path.clone());
        Ok(path)
    }

    /// Whether this is the path of a temporary file.
    pub fn holds_file(&self, path: &str) -> bool {
        self.files.lock().contains(path)
    }

    /// Makes a new, empty, private directory, and returns its absolute path.
    fn allocate(&self) -> Result<String, Diagnostic> {
        self.try_allocate().map_err(|error| {
            Diagnostic::error("Failed to create temporary directory").detail(format!(
                "No private directory can be made in {}: {error}. Set TF_TEMP_DIR to a folder that you can write to.",
                self.parent.display(),
            ))
        })
    }

    fn try_allocate(&self) -> io::Result<String> {
        let mut root = self.root.lock();
        let (root, directories) = match &mut *root {
            Some(root) => root,
            unmade => unmade.insert((Root::create(&self.parent)?, 0)),
        };
        *directories += 1;
        // Of one width, so that no path is even a prefix of another.
        let path = root.path().join(format!("{directories:08}"));
        sys::scratch::create_private(&path)?;
        path.into_os_string().into_string().map_err(|_| io::Error::other("its name is not UTF-8"))
    }

    /// Takes charge of the earlier runs' directories that this text names, since whoever is given it may make them
    /// again and write there.
    pub fn reclaim(&self, text: &[u8]) {
        for path in sys::scratch::roots_named_in(text) {
            if self.root.lock().as_ref().is_some_and(|(own, _)| own.path().file_name() == path.file_name()) {
                continue;
            }
            self.earlier.lock().entry(path.to_owned()).or_insert_with(|| Reclaimed::new(path.to_owned()));
        }
    }

    /// Whether the text names one of this run's directories.
    pub fn is_named_in(&self, text: &str) -> bool {
        self.root.lock().as_ref().and_then(|(root, _)| root.path().to_str()).is_some_and(|root| text.contains(root))
    }

    pub fn is_in_use(&self) -> bool {
        self.root.lock().is_some() || !self.earlier.lock().is_empty()
    }

    /// Moves each `path.temp` to where nothing removes it, and says where. Temporary files stay behind, to be removed.
    pub fn keep(&self) -> Option<Diagnostic> {
        let mut directories: Vec<_> = self.owners.lock().drain().filter(|(path, _)| path.exists()).collect();
        directories.sort();
        if directories.is_empty() {
            return None;
        }
        let folder = match sys::scratch::create_lasting(&self.parent) {
            Ok(folder) => folder,
            Err(error) => {
                let detail = format!("No directory can be made in {}: {error}.", self.parent.display());
                return Some(Diagnostic::warning("Failed to keep temporary directories").detail(detail));
            }
        };
        let lines = directories.into_iter().map(|(path, module)| {
            let owner = if module.is_root() { "the root module".into() } else { module.to_string() };
            let kept = folder.join(path.file_name().unwrap_or_default());
            match std::fs::rename(&path, &kept) {
                Ok(()) => format!("\n  {owner}: {}", kept.display()),
                Err(error) => format!("\n  {owner}: not kept: {error}"),
            }
        });
        Some(Diagnostic::warning("Temporary directories were kept").detail(format!(
            "The run failed, so each path.temp has been moved:{}\n\nThey may hold secrets, and no later run removes them.",
            lines.collect::<String>(),
        )))
    }

    /// Removes all the directories. Whatever stays is a warning.
    pub fn remove(&self) -> Diagnostics {
        let mut remains = self.root.lock().take().map(|(mut root, _)| root.remove()).unwrap_or_default();
        remains.extend(self.earlier.lock().drain().flat_map(|(_, mut root)| root.remove()));
        warnings(remains)
    }

    /// Removes what this user's other runs have left in the same place.
    pub fn sweep(&self) -> Diagnostics {
        warnings(sys::scratch::sweep(&self.parent))
    }
}

pub(crate) fn warnings(remains: Remains) -> Diagnostics {
    let warning = |(path, error): (PathBuf, io::Error)| {
        Diagnostic::warning("Failed to remove temporary directory").detail(format!(
            "{} is still on disk: {error}. It may hold secrets, so remove it yourself.",
            path.display(),
        ))
    };
    remains.into_iter().map(warning).collect()
}
