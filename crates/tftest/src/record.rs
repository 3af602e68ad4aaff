//! Keeps the real objects that a test makes on record, so that neither a kill nor a failed teardown loses them.
//!
//! A test command has a folder of its own, which it locks while it lives. Each of its states that has real objects is an
//! ordinary local state in there, with a journal, and is encrypted as the root module's state is.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use addrs::{AbsProviderConfig, AbsResourceInstance, DeposedKey};
use backend::{Backend, DEFAULT_WORKSPACE, OpenOptions, Purpose, StateFiles, Store};
use diag::{Diagnostic, Diagnostics};
use encryption::Cipher;
use state::{Action, Instance, Sequence, Sink, SinkError, State};

const FOLDER_PREFIX: &str = "test-";
const EXTENSION: &str = "tfstate";

/// The records of one test command. Dropping it removes those that hold nothing.
pub struct Records {
    data_dir: PathBuf,
    had_data_dir: bool,
    /// Or why the encryption cannot be evaluated.
    cipher: Result<Cipher, Diagnostics>,
    has_key: OnceLock<bool>,
    /// Made on first need, with its lock.
    folder: OnceLock<io::Result<(PathBuf, File)>>,
    count: AtomicUsize,
}

/// What an earlier test made and did not destroy.
pub struct Abandoned {
    pub path: PathBuf,
    /// Each with its `id`, unless it has none or that is sensitive.
    pub objects: Vec<(AbsResourceInstance, Option<String>)>,
}

/// The record of one state.
pub(crate) struct Record {
    /// Of the test file and the state's first run.
    name: String,
    path: OnceLock<PathBuf>,
}

impl Records {
    pub fn new(data_dir: &Path, cipher: Result<Cipher, Diagnostics>) -> Self {
        Self {
            data_dir: data_dir.into(),
            had_data_dir: data_dir.exists(),
            cipher: cipher.map(|cipher| cipher.or_plain()),
            has_key: OnceLock::new(),
            folder: OnceLock::new(),
            count: AtomicUsize::new(0),
        }
    }

    /// The records of tests that have ended. Those with nothing left in them are removed.
    pub fn abandoned(&self, diags: &mut Diagnostics) -> Vec<Abandoned> {
        let is_record =
            |path: &PathBuf| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(FOLDER_PREFIX));
        let mut found = Vec::new();
        for folder in entries(&self.data_dir).into_iter().filter(is_record) {
            if let Some(_lock) = File::open(&folder).ok().filter(|lock| lock.try_lock().is_ok()) {
                found.extend(sweep(&folder, &self.cipher(), diags));
            }
        }
        found
    }

    fn cipher(&self) -> Cipher {
        self.cipher.clone().unwrap_or_default()
    }

    /// False, with one warning, if a record would have to be encrypted and there is no key.
    pub(crate) fn can_be_kept(&self, diags: &mut Diagnostics) -> bool {
        *self.has_key.get_or_init(|| {
            let key = self.cipher.clone().and_then(|cipher| Ok(cipher.new_journal_key()?));
            let warning = |cause: &Diagnostics| {
                Diagnostic::warning("The test's objects are not kept on record").detail(format!(
                    "The state is encrypted, and its key cannot be had. If this test is killed, nothing will say what \
                     it has made.\n\n{cause}"
                ))
            };
            key.inspect_err(|cause| diags.push(warning(cause))).is_ok()
        })
    }

    /// Locks and opens a record, for one apply.
    pub(crate) fn open(&self, record: &Record, diags: &mut Diagnostics) -> Option<Store> {
        let folder = self.folder.get_or_init(|| self.make_folder()).as_ref().map_err(|error| {
            Diagnostic::error("Failed to keep a record of the test").detail(format!(
                "A test notes the objects that it makes in {}, which cannot be written: {error}. Nothing was applied. \
                 Set TF_DATA_DIR to a folder that can.",
                self.data_dir.display()
            ))
        });
        let (folder, _) = diags.report(folder)?;
        let number = || self.count.fetch_add(1, Ordering::Relaxed) + 1;
        open(
            record.path.get_or_init(|| folder.join(format!("{}-{}.{EXTENSION}", number(), record.name))),
            &self.cipher(),
            diags,
        )
    }

    fn make_folder(&self) -> io::Result<(PathBuf, File)> {
        fs::create_dir_all(&self.data_dir)?;
        let folder = self.data_dir.join(format!("{FOLDER_PREFIX}{:016x}", rand::random::<u64>()));
        sys::scratch::create_private(&folder)?;
        let lock = File::open(&folder)?;
        // Where a file system has no locks, no other test can take one either, and so none touches the folder.
        _ = lock.lock();
        Ok((folder, lock))
    }
}

impl Drop for Records {
    fn drop(&mut self) {
        if let Some(Ok((folder, _lock))) = self.folder.take() {
            sweep(&folder, &self.cipher(), &mut Diagnostics::new());
            // These go only if they are empty.
            _ = fs::remove_dir(folder);
            if !self.had_data_dir {
                _ = fs::remove_dir(&self.data_dir);
            }
        }
    }
}

impl Record {
    pub(crate) fn new(file: &str, run: &str) -> Self {
        let stem = file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        Self { name: format!("{stem}-{run}").chars().map(plain).take(100).collect(), path: OnceLock::new() }
    }

    /// `None` until something has been put on record.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.get().map(PathBuf::as_path)
    }
}

fn open(path: &Path, cipher: &Cipher, diags: &mut Diagnostics) -> Option<Store> {
    let files = StateFiles { read: Some(path.file_name()?.into()), write: None, backup: Some("-".into()) };
    let backend = Backend::local(path.parent()?).with_files(files);
    backend.open(DEFAULT_WORKSPACE, cipher, &OpenOptions::new(Purpose::Other("test")), diags)
}

/// Removes a folder if its states are all empty. One that has no state may be about to be locked.
fn sweep(folder: &Path, cipher: &Cipher, diags: &mut Diagnostics) -> Vec<Abandoned> {
    let mut paths = entries(folder);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    let (mut found, mut is_spent) = (Vec::new(), !paths.is_empty());
    for path in paths {
        let Some(store) = open(&path, cipher, diags) else {
            is_spent = false;
            continue;
        };
        let objects = store.state().instances().flat_map(|(address, _, instance)| {
            instance.objects().map(move |(_, object)| (address.clone(), object.shown_id()))
        });
        let objects: Vec<_> = objects.collect();
        found.extend((!objects.is_empty()).then_some(Abandoned { path, objects }));
    }
    if is_spent && found.is_empty() {
        _ = fs::remove_dir_all(folder);
    }
    found
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Passes on the changes to the test's own objects, and no others.
pub(crate) struct OwnChanges<'a> {
    pub(crate) sink: &'a dyn Sink,
    /// Those objects as the apply begins.
    pub(crate) made: &'a State,
    pub(crate) owns: &'a (dyn Fn(&AbsResourceInstance) -> bool + Sync),
}

impl Sink for OwnChanges<'_> {
    fn begin(&self, _: &State) -> Result<(), SinkError> {
        self.sink.begin(self.made)
    }

    fn intent(
        &self,
        address: &AbsResourceInstance,
        deposed: Option<&DeposedKey>,
        action: Action,
    ) -> Result<(), SinkError> {
        if (self.owns)(address) { self.sink.intent(address, deposed, action) } else { Ok(()) }
    }

    fn record(
        &self,
        address: &AbsResourceInstance,
        provider: &AbsProviderConfig,
        instance: Option<&Instance>,
    ) -> Result<Sequence, SinkError> {
        if (self.owns)(address) { self.sink.record(address, provider, instance) } else { Ok(0) }
    }

    fn sync(&self, sequence: Sequence) -> Result<(), SinkError> {
        self.sink.sync(sequence)
    }
}
