//! `errored.tfstate`: a state file with one more member, which other readers ignore, to say where it belongs.
//!
//! Where the state is encrypted, all of it is sealed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use encryption::{Cipher, Stamp};
use serde::{Deserialize, Serialize};
use state::{Fingerprint, StateFile};

use crate::codec::{self, Decoded};
use crate::local::{self, Turn};

/// Where a state goes that its backend would not take. Earlier ones get a number after this name.
pub const RESCUE_FILE: &str = "errored.tfstate";

const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub workspace: String,
    /// The backend's kind and the state's location.
    pub place: String,
    /// The backend has one of these, unless another run has written since.
    pub follows: Vec<Option<Fingerprint>>,
    /// The instances with an object that the run made or imported.
    pub unsaved: Vec<String>,
    /// The stored state has had all of them, so whatever it lacks now was removed on purpose.
    pub settled: bool,
}

impl Note {
    /// Whether its place had no state, and took none from the run.
    pub(super) fn is_of_first_state(&self) -> bool {
        self.follows.contains(&None)
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<N> {
    version: u64,
    #[serde(flatten)]
    note: N,
}

pub(super) struct Rescued {
    pub path: PathBuf,
    pub file: StateFile,
    /// Terraform and version 0.1.0 write none.
    pub note: Option<Note>,
}

/// The files of rescued states in a folder, whichever workspaces they are of.
pub(super) fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let is_rescue = |name: &String| match name.strip_prefix(RESCUE_FILE) {
        Some(rest) => rest.is_empty() || rest.strip_prefix('.').is_some_and(|it| it.parse::<u32>().is_ok()),
        None => false,
    };
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|it| it.file_name().into_string().ok()).filter(is_rescue).collect();
    names.sort();
    names.into_iter().map(|name| folder.join(name)).filter(|path| path.is_file()).collect()
}

/// For a file that may be sealed and cannot be opened: the lineage that it shows, and the cause.
pub(super) fn locked(path: &Path, cipher: &Cipher) -> Option<(Option<String>, String)> {
    let stored = fs::read(path).ok().filter(|stored| codec::may_be_sealed(cipher, stored))?;
    let cause = codec::decode(&cipher.or_plain(), &stored).err()?.detail.clone();
    Some((Stamp::on(&stored).and_then(|stamp| stamp.lineage), cause))
}

/// Stores the file as the state is about to be, when its encryption has changed.
pub(super) fn renew(path: &Path, cipher: &Cipher) -> io::Result<()> {
    let _turn = Turn::at(&path.with_file_name(RESCUE_FILE));
    local::renew(path, cipher)
}

impl Rescued {
    /// A plain one is read whatever the cipher says, since nothing is taken from it unasked.
    pub(super) fn read(path: PathBuf, cipher: &Cipher) -> Option<Self> {
        #[derive(Deserialize)]
        struct Noted {
            tuff_rescue: Versioned<Note>,
        }
        let stored = fs::read(&path).ok()?;
        let Decoded { file, plain, .. } = codec::decode(&cipher.or_plain(), &stored).ok()?;
        let noted =
            serde_json::from_str(&sys::disk::decode_text(&plain).ok()?).ok().map(|noted: Noted| noted.tuff_rescue);
        let note = noted.filter(|noted| noted.version == VERSION).map(|noted| noted.note);
        Some(Self { path, file, note })
    }

    pub(super) fn is_settled(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.settled)
    }

    /// Does nothing if another run has put its own state there meanwhile.
    pub(super) fn mark_settled(self, cipher: &Cipher) -> io::Result<()> {
        let _turn = Turn::at(&self.path.with_file_name(RESCUE_FILE));
        if Self::read(self.path.clone(), cipher).is_none_or(|now| now.file != self.file) {
            return Ok(());
        }
        let note = Note { settled: true, ..self.note.unwrap_or_default() };
        local::write_private(&self.path, &document(&self.file, &note, cipher)?)
    }
}

/// Writes the rescue file. One that is there already may be all that is left of its run, and is renamed.
pub(super) fn write(folder: &Path, file: &StateFile, note: &Note, cipher: &Cipher) -> io::Result<()> {
    let document = document(file, note, cipher)?;
    let path = folder.join(RESCUE_FILE);
    let _turn = Turn::at(&path);
    let is_needed = fs::metadata(&path).is_ok_and(|found| found.is_file() && found.len() > 0)
        && Rescued::read(path.clone(), cipher).is_none_or(|earlier| !earlier.is_settled());
    let mut numbered = (1..u32::MAX).map(|number| path.with_added_extension(number.to_string()));
    if is_needed && let Some(free) = numbered.find(|path| path.symlink_metadata().is_err()) {
        fs::rename(&path, free)?;
    }
    local::write_private(&path, &document)
}

fn document(file: &StateFile, note: &Note, cipher: &Cipher) -> io::Result<Vec<u8>> {
    let state = file.to_bytes();
    let members = state.trim_ascii_end().strip_suffix(b"}").expect("a state is a JSON object").trim_ascii_end();
    let note = serde_json::to_vec(&Versioned { version: VERSION, note }).expect("a note has only string keys");
    let plain = [members, b",\n  \"tuff_rescue\": ", &note, b"\n}\n"].concat();
    codec::encode(cipher, file, plain).map_err(io::Error::other)
}
