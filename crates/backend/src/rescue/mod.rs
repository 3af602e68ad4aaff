//! Keeps a state that the backend would not take, and keeps later runs from making its objects again.

mod file;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use addrs::AbsResourceInstance;
use diag::{Diagnostic, PROGRAM, Severity};
use encryption::Cipher;
use state::{Document, Fingerprint, State, StateFile};

pub use self::file::RESCUE_FILE;
use self::file::{Note, Rescued};
use crate::codec;
use crate::driver::Error;
use crate::place::Stored;
use crate::recovery::list;
use crate::store::{UNSAVED, Unsaved};

/// The rescued states of one workspace.
pub(crate) struct Rescues {
    /// Empty for the current folder.
    folder: PathBuf,
    workspace: String,
    place: String,
    /// The file that an option has named for the state, which `state push` would not write.
    named_file: Option<PathBuf>,
    cipher: Cipher,
}

/// A rescued state that the stored one does not account for.
pub(crate) struct Pending {
    rescued: Rescued,
    lacking: Vec<String>,
    /// Nothing has been stored since, so storing this loses nothing.
    is_next: bool,
}

/// An apply whose last write failed.
pub(crate) struct Failed<'a> {
    pub error: &'a Error,
    pub before: &'a State,
    pub after: &'a StateFile,
    pub last_stored: Vec<Option<Fingerprint>>,
}

impl Rescues {
    pub(crate) fn new(
        folder: &Path,
        workspace: &str,
        kind: &str,
        location: &str,
        named_file: Option<&Path>,
        cipher: &Cipher,
    ) -> Self {
        // The folder may be moved, or handed from one job to another.
        let here = Path::new(".").join(folder).canonicalize().unwrap_or_default();
        let location = Path::new(location).strip_prefix(here).map_or(location.into(), Path::to_string_lossy);
        let place = format!("{kind} {location}");
        let named_file = named_file.map(PathBuf::from);
        Self { folder: folder.into(), workspace: workspace.into(), place, named_file, cipher: cipher.clone() }
    }

    /// Those that can be read, whichever workspaces they are of.
    fn all(&self) -> impl Iterator<Item = Rescued> {
        file::paths_in(&self.folder).into_iter().filter_map(|path| Rescued::read(path, &self.cipher))
    }

    /// Stores this workspace's as its state is about to be, when the encryption has changed.
    pub(crate) fn renew(&self) -> std::io::Result<()> {
        let is_own = |rescued: &Rescued| rescued.note.as_ref().is_none_or(|note| note.workspace == self.workspace);
        self.all().filter(is_own).try_for_each(|rescued| file::renew(&rescued.path, &self.cipher))
    }

    pub(crate) fn keep(&self, failed: &Failed<'_>) -> std::io::Result<()> {
        let unsaved = failed.after.state.lacking_in(failed.before);
        let note = Note {
            workspace: self.workspace.clone(),
            place: self.place.clone(),
            follows: failed.last_stored.clone(),
            unsaved: unsaved.iter().map(|(address, _)| address.to_string()).collect(),
            settled: false,
        };
        file::write(&self.folder, failed.after, &note, &self.cipher)
    }

    /// Says where the state is after [`Rescues::keep`], and how to go on.
    pub(crate) fn report(&self, failed: &Failed<'_>, kept: std::io::Result<()>, is_journaled: bool) -> Unsaved {
        let is_shown = kept.is_err() && !is_journaled;
        // If the method has failed too, the state in plain text is better than none.
        let sealed =
            (is_shown && self.cipher.seals()).then(|| codec::state_bytes(&self.cipher, failed.after).ok()).flatten();
        let form = if sealed.is_some() { "encrypted" } else { "secrets included" };
        let whereabouts = match kept {
            Ok(()) => format!("This run's state is in {RESCUE_FILE}."),
            Err(problem) if is_journaled => {
                format!("{RESCUE_FILE} could not be written either: {problem}. This run's journal has every result.")
            }
            Err(problem) => format!(
                "{RESCUE_FILE} could not be written either: {problem}. This run's state is shown with this error, \
                 {form}. Save it as {RESCUE_FILE}."
            ),
        };
        let store = self.how_to_store(Path::new(RESCUE_FILE));
        let remedy = match (failed.error, is_journaled) {
            (Error::Overtaken, _) => format!(
                "Storing it would undo the other run's work. Run \"{PROGRAM} plan\" to list the objects that the \
                 stored state lacks. {} To keep runs apart, use a lock.",
                how_to_import()
            ),
            (_, true) if !self.folder.join(RESCUE_FILE).is_file() => {
                "The next run in this folder will store them. Run nowhere else until then.".into()
            }
            (_, true) => format!("The next run in this folder will store it. Before running anywhere else, {store}"),
            (_, false) => format!("Before any other run, {store}"),
        };
        Unsaved {
            diagnostic: Diagnostic::error(UNSAVED).detail(format!("{}\n\n{whereabouts} {remedy}", failed.error)),
            document: is_shown.then(|| sealed.unwrap_or_else(|| failed.after.to_bytes())),
        }
    }

    /// What is still to be dealt with. With `settles`, the rest is marked, so that it never stops a later run.
    pub(crate) fn pending(&self, stored: &Stored, settles: bool) -> Vec<Pending> {
        let empty = State::default();
        let state = stored.as_ref().map_or(&empty, |(file, _)| &file.state);
        let mut pending = Vec::new();
        for rescued in self.all() {
            // Someone is looking into the rescued file itself, with `-state`.
            let is_open = self.named_file.as_ref().is_some_and(|file| sys::disk::is_same_file(file, &rescued.path));
            if is_open || rescued.is_settled() || !self.owns(&rescued, stored) {
                continue;
            }
            let lacking = lacking(&rescued, state);
            let is_next = is_next(&rescued, stored) && !rescued.file.state.is_same(state);
            if is_next || !lacking.is_empty() {
                pending.push(Pending { rescued, lacking, is_next });
            } else if settles
                && rescued.note.as_ref().is_none_or(|note| note.place == self.place || note.is_of_first_state())
                && let Err(error) = rescued.mark_settled(&self.cipher)
            {
                tracing::warn!("{RESCUE_FILE} could not be marked as dealt with: {error}");
            }
        }
        pending
    }

    /// Whether one of this workspace's rescued states has all of these instances.
    pub(crate) fn holds(&self, instances: &[AbsResourceInstance], stored: &Stored) -> bool {
        let has_all = |rescued: &Rescued| instances.iter().all(|it| rescued.file.state.instance(it).is_some());
        self.all().any(|it| self.owns(&it, stored) && !it.is_settled() && has_all(&it))
    }

    /// Whether the file is a rescued state, and another has been stored since. Its serial cannot tell: each failed
    /// snapshot has used one up.
    pub(crate) fn is_overtaken(&self, file: &StateFile, stored: &Stored) -> bool {
        let is_it = |rescued: &Rescued| rescued.note.is_some() && rescued.file == *file;
        self.all().any(|rescued| is_it(&rescued) && !is_next(&rescued, stored))
    }

    /// An error if an apply would make objects again, and otherwise a warning.
    pub(crate) fn diagnostic(&self, pending: &Pending, is_apply: bool) -> Diagnostic {
        let Pending { rescued: Rescued { path, note, .. }, lacking, is_next } = pending;
        let (name, store) = (path.display(), self.how_to_store(path));
        let problem = match lacking.as_slice() {
            [] => format!("{name} has changes that an earlier run could not store."),
            _ => format!(
                "An earlier run could not store these objects, so an apply would forget them or make them again. \
                 They are in {name}:\n{}",
                list(lacking),
            ),
        };
        let remedy = if *is_next {
            format!("Nothing has been stored since, so {store}")
        } else {
            // Without a note, what the run destroyed looks like what another has added.
            let has = if note.is_some() { "has" } else { "may have" };
            format!(
                "Another state {has} been stored since, which that file would undo. {} If any is left, remove {name}.",
                how_to_import()
            )
        };
        let elsewhere = note.as_ref().filter(|note| note.place != self.place).map(|Note { place, .. }| {
            format!(
                "\n\nThat run used another place: {place}. If it is still in use, only move {name} out of this folder."
            )
        });
        let severity = if is_apply && !lacking.is_empty() { Severity::Error } else { Severity::Warning };
        Diagnostic::new(severity, "A rescued state has not been stored")
            .detail(format!("{problem}{}\n\n{remedy}", elsewhere.unwrap_or_default()))
    }

    /// For each that may be this workspace's and that no method opens, since nothing says what it holds.
    pub(crate) fn unread(&self, stored: &Stored, is_apply: bool, is_taken: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let severity = if is_apply { Severity::Error } else { Severity::Warning };
        let unread = file::paths_in(&self.folder).into_iter().filter_map(|path| {
            let (lineage, cause) = file::locked(&path, &self.cipher)?;
            // What it shows may be the damage, so only another workspace's lineage clears it.
            let is_own = |lineage: &str| stored.as_ref().is_some_and(|(file, _)| file.lineage == lineage);
            let may_be_own = lineage.is_none_or(|lineage| is_own(&lineage) || !is_taken(&lineage));
            let detail = format!(
                "{}: {cause}\n\nIt may have objects that an earlier run could not store. If it has been dealt with, \
                 remove it.",
                path.display()
            );
            may_be_own.then(|| Diagnostic::new(severity, "A rescued state cannot be read").detail(detail))
        });
        unread.collect()
    }

    fn owns(&self, rescued: &Rescued, stored: &Stored) -> bool {
        let is_kin = stored.as_ref().map(|(file, _)| file.lineage == rescued.file.lineage);
        match &rescued.note {
            // The state may have been migrated. A workspace that began as a copy has the lineage too.
            Some(note) => {
                // Where a first state could not be stored, the usual remedy is to correct the backend's settings.
                let may_be_meant = note.is_of_first_state() && self.named_file.is_none();
                note.place == self.place || (note.workspace == self.workspace && is_kin.unwrap_or(may_be_meant))
            }
            None => is_kin.unwrap_or(true),
        }
    }

    fn how_to_store(&self, rescued: &Path) -> String {
        match &self.named_file {
            Some(file) => format!("copy {} over {}.", rescued.display(), file.display()),
            None => format!("store it with:\n    {PROGRAM} state push {}", diag::shell_word(rescued.display())),
        }
    }
}

fn how_to_import() -> String {
    format!(
        "Take each into the state with \"{PROGRAM} import ADDRESS ID\", or delete it by other means. \
                      One that is there as tainted needs only \"{PROGRAM} untaint ADDRESS\"."
    )
}

impl Pending {
    /// The lineage of a file that does not say which workspace it is of.
    pub(crate) fn unplaced_lineage(&self) -> Option<&str> {
        self.rescued.note.is_none().then_some(&self.rescued.file.lineage)
    }
}

/// Each with its id, unless that is sensitive. What the run only inherited, another may have destroyed since.
fn lacking(rescued: &Rescued, stored: &State) -> Vec<String> {
    let state = &rescued.file.state;
    let absent = state
        .lacking_in(stored)
        .into_iter()
        .map(|(address, object)| (address, object.shown_id().map(|id| format!(" (id {id:?})")).unwrap_or_default()));
    // A snapshot has an object as tainted while its provisioners run, and an apply would replace it.
    let finished = stored.instances().filter_map(|(address, _, instance)| {
        let (early, late) = (instance.current.as_ref()?, state.object(&address, None)?);
        let is_finished = early.tainted && !late.tainted && early.id() == late.id();
        is_finished.then(|| (address, " (finished, but stored as tainted)".into()))
    });
    let unsaved: Option<BTreeSet<_>> = rescued.note.as_ref().map(|note| note.unsaved.iter().collect());
    let is_own = |address: &AbsResourceInstance| unsaved.as_ref().is_none_or(|all| all.contains(&address.to_string()));
    absent
        .chain(finished)
        .filter(|(address, _)| is_own(address))
        .map(|(address, how)| format!("{address}{how}"))
        .collect()
}

fn is_next(Rescued { file: rescued, note, .. }: &Rescued, stored: &Stored) -> bool {
    match (note, stored) {
        (Some(Note { follows, .. }), None) => follows.contains(&None),
        // Some servers keep the JSON but not its layout.
        (Some(Note { follows, .. }), Some((file, fingerprint))) => {
            follows.contains(&Some(fingerprint.clone())) || follows.contains(&Some(Document::new(file).fingerprint()))
        }
        (None, None) => true,
        (None, Some((file, _))) => file.serial < rescued.serial && file.state.lacking_in(&rescued.state).is_empty(),
    }
}
