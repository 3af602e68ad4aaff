//! What the next run makes of a recorder that was never finished.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use parking_lot::Mutex;
use state::{
    Action, Document, Fingerprint, Outcome, Put, Recorder, RecorderOptions, Recovery, Refusal, Sink, Stage, State,
    StateFile,
};
use tempfile::TempDir;

use crate::{fixture, instance, provider};

fn recover(path: &Path, stored: Option<(&StateFile, &Fingerprint)>) -> std::io::Result<Option<Recovery>> {
    state::recover(path, stored, &|_| Ok(None))
}

const NEVER: Duration = Duration::from_secs(3600);

fn journal() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("journal");
    (folder, path)
}

fn recorder(stored: &StateFile, journal: Option<&Path>, interval: Duration, put: Put) -> Recorder {
    let fingerprint = Some(Fingerprint::new(stored, &stored.to_bytes()));
    let (stored, journal) = (stored.clone(), journal.map(PathBuf::from));
    Recorder::new(RecorderOptions { stored, fingerprint, journal, key: None, put, interval, cost: Duration::ZERO })
}

fn holding(names: &[&str]) -> State {
    let mut state = State::default();
    for name in names {
        state.set_instance(&format!("a_b.{name}").parse().unwrap(), &provider(), instance(r#"{"id":"x"}"#));
    }
    state
}

fn create(sink: &dyn Sink, name: &str) -> u64 {
    let address = format!("a_b.{name}").parse().unwrap();
    sink.intent(&address, None, Action::Create).unwrap();
    sink.record(&address, &provider(), Some(&instance(r#"{"id":"x"}"#))).unwrap()
}

fn recovered(path: &Path, stored: &StateFile) -> Recovery {
    recover(path, Some((stored, &Fingerprint::new(stored, &stored.to_bytes())))).unwrap().unwrap()
}

fn restored(recovery: Recovery) -> State {
    let Outcome::Restored { file, .. } = recovery.outcome else { panic!("{recovery:?}") };
    file.state
}

/// A run that moves `old` to `moved`, makes `one` and `two`, and dies while making `three`.
fn dead_run(path: &Path) -> StateFile {
    let stored = StateFile::new(holding(&["old"]));
    let sink = recorder(&stored, Some(path), NEVER, Box::new(|_, _| Ok(())));
    sink.begin(&holding(&["moved"])).unwrap();
    create(&sink, "one");
    sink.sync(create(&sink, "two")).unwrap();
    sink.intent(&"a_b.three".parse().unwrap(), None, Action::Create).unwrap();
    assert!(recover(path, None).unwrap().is_none(), "the journal of a live run is left alone");
    stored
}

#[test]
fn results_are_restored_and_changes_in_flight_are_named() {
    let (_folder, path) = journal();
    let stored = dead_run(&path);
    let recovery = recovered(&path, &stored);
    assert_eq!(recovery.in_flight, ["a_b.three (being created)"]);
    assert_eq!(restored(recovery), holding(&["moved", "one", "two"]));
}

#[test]
fn a_journal_cut_anywhere_loses_no_object_that_was_stored() {
    let (_folder, path) = journal();
    let stored = dead_run(&path);
    let bytes = fs::read(&path).unwrap();
    for length in 0..bytes.iter().position(|byte| *byte == 0).unwrap_or(bytes.len()) {
        fs::write(&path, &bytes[..length]).unwrap();
        let recovery = recovered(&path, &stored);
        assert_eq!(recovery.damaged, 0);
        if !matches!(recovery.outcome, Outcome::Complete) {
            assert!(restored(recovery).resources.keys().any(|address| &*address.resource.name == "moved"));
        }
    }
}

#[test]
fn a_damaged_line_is_counted_and_later_ones_are_used() {
    let (_folder, path) = journal();
    let stored = dead_run(&path);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace(r#"one","provider"#, r#"onx","provider"#)).unwrap();
    let recovery = recovered(&path, &stored);
    assert_eq!((recovery.damaged, recovery.in_flight.len()), (1, 2));
    assert_eq!(restored(recovery), holding(&["moved", "two"]));
}

#[test]
fn another_writers_state_is_never_overwritten() {
    let (_folder, path) = journal();
    let stored = dead_run(&path);
    let outcome = recovered(&path, &stored.successor(holding(&["one", "theirs"]))).outcome;
    assert!(matches!(&outcome, Outcome::Diverged(missing) if *missing == ["a_b.two".parse().unwrap()]), "{outcome:?}");
    let outcome = recovered(&path, &stored.successor(holding(&["one", "two", "theirs"]))).outcome;
    assert!(matches!(outcome, Outcome::Complete), "{outcome:?}");
}

#[test]
fn a_snapshot_is_recognised_even_if_its_upload_seemed_to_fail() {
    let (_folder, path) = journal();
    let (sender, uploads) = mpsc::channel();
    let put = move |document: &Document, _| {
        sender.send(StateFile::parse(&document.to_bytes()).unwrap()).unwrap();
        Err(Refusal { cause: "lost".into(), is_passing: false })
    };
    let mut sink = recorder(&StateFile::new(State::default()), Some(&path), Duration::ZERO, Box::new(put));
    let address = "a_b.two".parse().unwrap();
    sink.intent(&address, None, Action::Create).unwrap();
    create(&sink, "one");
    let snapshot = uploads.recv().unwrap();
    sink.stop();
    assert!(sink.intent(&"a_b.three".parse().unwrap(), None, Action::Create).is_err(), "no new change starts");
    sink.record(&address, &provider(), Some(&instance(r#"{"id":"x"}"#))).unwrap();
    drop(sink);
    assert_eq!(restored(recovered(&path, &snapshot)), holding(&["one", "two"]));
}

#[test]
fn without_a_journal_a_result_is_made_durable_by_storing_the_state() {
    let uploads = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&uploads);
    let put = move |document: &Document, _| {
        kept.lock().push(StateFile::parse(&document.to_bytes()).unwrap().state);
        Ok(())
    };
    let sink = recorder(&StateFile::new(State::default()), None, NEVER, Box::new(put));
    let (first, second) = (create(&sink, "one"), create(&sink, "two"));
    sink.sync(first).unwrap();
    sink.sync(second).unwrap();
    assert_eq!(*uploads.lock(), [holding(&["one", "two"])]);
}

#[test]
fn format_1_stays_readable() {
    let recovery = recover(Path::new(&fixture("journal-1.txt")), None).unwrap().unwrap();
    assert_eq!(recovery.in_flight, ["a_b.two (deposed object 0000002a, being destroyed)"]);
    let state = restored(recovery);
    assert_eq!(state.resources, holding(&["one"]).resources);
    assert_eq!(state.outputs["name"].value, cty::Value::string("x"));
}

#[test]
fn the_last_stage_of_each_invocation_is_named() {
    let (_folder, path) = journal();
    let stored = StateFile::new(State::default());
    let sink = recorder(&stored, Some(&path), NEVER, Box::new(|_, _| Ok(())));
    let notes = [(0, Stage::Started), (1, Stage::Due), (2, Stage::Due), (0, Stage::Settled), (1, Stage::Started)];
    notes
        .into_iter()
        .for_each(|(number, stage)| sink.invocation(number, &format!("action.a_b.c[{number}]"), stage).unwrap());
    drop(sink);
    let expected = [("action.a_b.c[1]".to_owned(), Stage::Started), ("action.a_b.c[2]".to_owned(), Stage::Due)];
    assert_eq!(recovered(&path, &stored).invocations, expected);
    let kept = recover(Path::new(&fixture("journal-2-invocations.txt")), None).unwrap().unwrap();
    assert_eq!(kept.invocations, expected);
}

#[test]
fn a_later_format_is_refused() {
    let (_folder, path) = journal();
    fs::write(&path, "tuff journal 3\n").unwrap();
    assert!(recover(&path, None).is_err());
}
