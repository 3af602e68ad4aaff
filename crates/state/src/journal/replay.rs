//! Reads the journal of a run that did not finish, and works out what the stored state lacks.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::path::Path;

use addrs::{AbsProviderConfig, AbsResourceInstance};

use super::{Entry, FIRST_HEADER, HEADER, Line, Unwrap, sealed};
use crate::file::ObjectReader;
use crate::{Action, Document, Fingerprint, Instance, Sequence, Stage, State, StateFile};

/// What a dead run left behind.
#[derive(Debug)]
pub struct Recovery {
    pub outcome: Outcome,
    /// The changes that were begun and have no result, in words: `aws_vpc.main (being created)`.
    pub in_flight: Vec<String>,
    /// The invocations of actions that were not settled, by name.
    pub invocations: Vec<(String, Stage)>,
    /// How many lines were unreadable although later ones were whole.
    pub damaged: usize,
    /// For a sealed journal, which no person can read: the id of each object, unless that is sensitive.
    pub ids: Option<BTreeMap<AbsResourceInstance, String>>,
    /// The backend took a snapshot of the run.
    pub had_stored: bool,
    /// The run ended in good order, but for its last write.
    pub was_rescued: bool,
}

#[derive(Debug)]
pub enum Outcome {
    /// The stored state has every result already.
    Complete,
    /// The stored state with the missing results, under a later serial.
    Restored { file: StateFile, results: usize },
    /// Someone else has written the state since, without these results.
    Diverged(Vec<AbsResourceInstance>),
}

/// Gives `None` if there is no journal, or its run is still alive. Nothing is written.
pub fn recover(
    path: &Path,
    stored: Option<(&StateFile, &Fingerprint)>,
    unwrap: Unwrap<'_>,
) -> io::Result<Option<Recovery>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    if matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let opened = sealed::open(&bytes, unwrap).map_err(io::Error::other)?;
    let lines = opened.as_deref().map_or_else(|| plain_lines(&bytes, unwrap), Ok);
    let history = lines.and_then(History::read).map_err(io::Error::other)?;
    Ok(Some(Recovery {
        in_flight: history.in_flight(),
        invocations: history.invocations.values().filter(|(_, stage)| *stage != Stage::Settled).cloned().collect(),
        damaged: history.damaged,
        ids: opened.is_some().then(|| history.ids()),
        had_stored: history.saved > 0,
        was_rescued: history.outputs.is_some(),
        outcome: history.outcome(stored),
    }))
}

fn plain_lines<'a>(journal: &'a [u8], unwrap: Unwrap<'_>) -> Result<&'a [u8], String> {
    let headers = [HEADER, FIRST_HEADER].map(str::as_bytes);
    match headers.iter().find_map(|header| journal.strip_prefix(*header)) {
        Some(lines) => unwrap(None).map(|_| lines),
        // A run that died while it was creating the file had changed nothing.
        None if headers.iter().any(|it| it.starts_with(journal)) || journal.iter().all(|byte| *byte == 0) => Ok(&[]),
        None => Err("it is not in a format that this release reads".into()),
    }
}

#[derive(Default)]
struct History {
    lineage: String,
    /// What was stored at the start, then each snapshot.
    known: Vec<Option<Fingerprint>>,
    last: Option<Fingerprint>,
    applied: Sequence,
    saved: Sequence,
    intents: BTreeMap<String, Vec<(Option<String>, Action)>>,
    invocations: BTreeMap<usize, (String, Stage)>,
    results: BTreeMap<AbsResourceInstance, (Sequence, AbsProviderConfig, Instance)>,
    /// The outputs and checks of a final state that was not stored, under the serial after that state's.
    outputs: Option<StateFile>,
    damaged: usize,
}

impl History {
    fn read(lines: &[u8]) -> Result<Self, String> {
        let mut history = Self::default();
        let mut reader = ObjectReader::default();
        let mut unreadable = 0;
        for line in lines.split(|byte| *byte == b'\n') {
            let Some(json) = Line::verify(line) else {
                unreadable += 1;
                continue;
            };
            history.damaged = unreadable;
            history.add(serde_json::from_slice(json).map_err(|error| error.to_string())?, &mut reader)?;
        }
        Ok(history)
    }

    fn add<'a>(&mut self, entry: Entry<'a>, reader: &mut ObjectReader<'a>) -> Result<(), String> {
        match entry {
            Entry::Start { stored, lineage } => {
                self.known.push(stored);
                self.lineage = lineage;
            }
            Entry::Intent { address, deposed, action } => {
                self.intents.entry(address).or_default().push((deposed, action));
            }
            Entry::Result { applied, address, provider, objects } => {
                self.applied += Sequence::from(applied);
                if let Some(intents) = self.intents.get_mut(&address).filter(|intents| !intents.is_empty()) {
                    intents.remove(0);
                }
                let address = address.parse().map_err(|error| format!("{error}"))?;
                let provider = provider.parse().map_err(|error| format!("{error}"))?;
                self.results.insert(address, (self.applied, provider, reader.instance(objects)?));
            }
            Entry::Invocation { number, name, stage } => _ = self.invocations.insert(number, (name, stage)),
            Entry::Outputs(document) => {
                self.outputs = Some(StateFile::parse(document.get().as_bytes()).map_err(|error| error.to_string())?);
            }
            Entry::Snapshot(fingerprint) => self.known.push(Some(fingerprint)),
            Entry::Saved(sequence) => self.saved = sequence,
            Entry::Final(fingerprint) => self.last = Some(fingerprint),
        }
        Ok(())
    }

    fn ids(&self) -> BTreeMap<AbsResourceInstance, String> {
        let id = |instance: &Instance| instance.current.as_ref()?.shown_id();
        self.results.iter().filter_map(|(address, (.., instance))| Some((address.clone(), id(instance)?))).collect()
    }

    fn in_flight(&self) -> Vec<String> {
        let describe = |address: &str, (deposed, action): &(Option<String>, Action)| {
            let object = deposed.as_ref().map(|key| format!("deposed object {key}, ")).unwrap_or_default();
            let verb = match action {
                Action::Create => "created",
                Action::Update => "updated",
                Action::Delete => "destroyed",
            };
            format!("{address} ({object}being {verb})")
        };
        self.intents.iter().flat_map(|(address, all)| all.iter().map(|intent| describe(address, intent))).collect()
    }

    fn outcome(self, stored: Option<(&StateFile, &Fingerprint)>) -> Outcome {
        let Some((file, fingerprint)) = stored else {
            let empty = StateFile { lineage: self.lineage.clone(), ..StateFile::new(State::default()) };
            return if self.known.contains(&None) { self.replay(&empty) } else { self.compare(&empty.state, 0) };
        };
        // Some servers keep the JSON but not its layout.
        let forms = [Some(fingerprint.clone()), Some(Document::new(file).fingerprint())];
        if forms.contains(&self.last) {
            Outcome::Complete
        } else if self.known.iter().any(|known| forms.contains(known)) {
            self.replay(file)
        } else {
            // A later writer of the same lineage started from what had been saved.
            let seen = if file.lineage == self.lineage { self.saved } else { 0 };
            self.compare(&file.state, seen)
        }
    }

    fn replay(self, stored: &StateFile) -> Outcome {
        let mut state = stored.state.clone();
        let mut results = 0;
        for (address, (sequence, provider, instance)) in self.results {
            results += usize::from(sequence > 0 && !holds(&state, &address, &instance));
            state.set_instance(&address, &provider, instance);
        }
        let mut rescued_serial = 0;
        if let Some(last) = self.outputs {
            (state.outputs, state.checks) = (last.state.outputs, last.state.checks);
            rescued_serial = last.serial.saturating_sub(1);
        }
        if state.is_same(&stored.state) {
            return Outcome::Complete;
        }
        let mut file = stored.successor(state);
        // Failed snapshots used up serials. Below them, later states would seem older than the rescued copy.
        file.serial = file.serial.max(rescued_serial);
        Outcome::Restored { file, results }
    }

    /// A deletion that the state has missed loses nothing: the next refresh finds it.
    fn compare(self, state: &State, seen: Sequence) -> Outcome {
        let missing: Vec<_> = (self.results.into_iter())
            .filter(|(_, (sequence, _, instance))| *sequence > seen && !instance.is_empty())
            .filter(|(address, (_, _, instance))| !holds(state, address, instance))
            .map(|(address, _)| address)
            .collect();
        if missing.is_empty() { Outcome::Complete } else { Outcome::Diverged(missing) }
    }
}

fn holds(state: &State, address: &AbsResourceInstance, instance: &Instance) -> bool {
    state.instance(address).map_or(instance.is_empty(), |held| held.is_same(instance))
}
