//! What is sealed comes back, and nothing else does.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use config::{Constants, Module};
use diag::Diagnostics;
use encryption::{Cipher, Encryption, Stamp};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use state::{Action, Attributes, Object, Outcome, Recorder, RecorderOptions, Sink, State, StateFile};

fn evaluated(text: &str) -> Cipher {
    let (mut diags, module) = (Diagnostics::new(), Module::default());
    let body = lang::parse_values_file("settings", text.as_bytes(), &mut diags);
    let block = config::decode::encryption(&body, body.span(), &mut diags);
    let constants = Constants { given: &|_| Ok(None), workspace: None, functions: functions::Context::default() };
    let encryption = Encryption::evaluate(&block, &constants.scope(&module), Path::new(""), &mut diags);
    encryption.unwrap_or_else(|| panic!("{diags}")).state
}

fn cipher(key: &[u8], aad: &[u8]) -> Cipher {
    let method = format!("method \"aes_gcm\" \"a\" {{\nkeys = {{ encryption_key = {key:?} }}\naad = {aad:?}\n}}");
    evaluated(&format!("{method}\nstate {{ method = method.aes_gcm.a }}"))
}

fn any_key() -> impl Strategy<Value = Vec<u8>> {
    select(&[16, 24, 32][..]).prop_flat_map(|length| vec(any::<u8>(), length))
}

/// The journal of a run that makes three objects and dies.
fn write_journal(path: &Path, cipher: &Cipher) -> Vec<u8> {
    let recorder = Recorder::new(RecorderOptions {
        stored: StateFile::new(State::default()),
        fingerprint: None,
        journal: Some(path.into()),
        key: cipher.new_journal_key().unwrap().map(Arc::from),
        put: Box::new(|_, _| Ok(())),
        interval: Duration::from_secs(3600),
        cost: Duration::ZERO,
    });
    let provider = r#"provider["terraform.io/builtin/terraform"]"#.parse().unwrap();
    let object = Arc::new(Object { attributes: Attributes::Json(br#"{"id":"x"}"#[..].into()), ..Object::default() });
    for address in ["a_b.one", "a_b.two", "a_b.three"].map(|address| address.parse().unwrap()) {
        recorder.intent(&address, None, Action::Create).unwrap();
        recorder.record(&address, &provider, Some(&object.clone().into())).unwrap();
    }
    drop(recorder);
    let mut journal = fs::read(path).unwrap();
    journal.truncate(journal.iter().rposition(|byte| *byte == b'\n').unwrap() + 1);
    journal
}

/// How many objects come back, and how many lines are reported as damaged.
fn recovered(path: &Path, cipher: &Cipher) -> std::io::Result<(usize, usize)> {
    let unwrap = |wrapped: Option<&[u8]>| cipher.journal_key(wrapped).map_err(|error| error.to_string());
    let recovery = state::recover(path, None, &unwrap)?.unwrap();
    let objects =
        if let Outcome::Restored { file, .. } = recovery.outcome { file.state.instances().count() } else { 0 };
    Ok((objects, recovery.damaged))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_sealed_comes_back_with_its_stamp(
        key in any_key(), aad in vec(any::<u8>(), 0..4), plain in vec(any::<u8>(), 0..300), serial: Option<u64>, lineage: Option<String>,
    ) {
        let (cipher, stamp) = (cipher(&key, &aad), Stamp { serial, lineage });
        let sealed = cipher.seal(plain.clone(), stamp.clone()).unwrap();
        let opened = cipher.open(&sealed).unwrap();
        prop_assert_eq!((&*opened.plain, &opened.stamp, opened.is_outdated), (&*plain, &stamp, false));
        prop_assert_eq!(Stamp::on(&sealed), Some(stamp.clone()));
        prop_assert_ne!(cipher.seal(plain, stamp).unwrap(), sealed, "a nonce is used once");
    }

    #[test]
    fn no_other_key_no_changed_byte_and_no_part_opens(key in any_key(), plain in vec(any::<u8>(), 0..60), at: Index, change in 1..=255u8) {
        let sealed = cipher(&key, &[]).seal(plain, Stamp::default()).unwrap();
        let (mut other_key, mut changed) = (key.clone(), sealed.clone());
        *at.get_mut(&mut other_key) ^= change;
        *at.get_mut(&mut changed) ^= change;
        prop_assert!(cipher(&other_key, &[]).open(&sealed).is_err());
        prop_assert!(cipher(&key, &[change]).open(&sealed).is_err());
        prop_assert!(cipher(&key, &[]).open(&changed).is_err());
        prop_assert!(cipher(&key, &[]).open(&sealed[..at.index(sealed.len())]).is_err());
    }
}

#[test]
fn a_journal_that_is_cut_anywhere_gives_its_whole_lines() {
    let (folder, cipher) = (tempfile::tempdir().unwrap(), cipher(&[1; 32], &[]));
    let path = folder.path().join("journal");
    let journal = write_journal(&path, &cipher);
    for end in 0..=journal.len() {
        // The header, the start, and then an intent and a result for each object.
        let lines = journal[..end].iter().filter(|byte| **byte == b'\n').count();
        for zeros in [0, if end > "tuff journal 3".len() { 100 } else { 0 }] {
            fs::write(&path, [&journal[..end], &vec![0; zeros]].concat()).unwrap();
            assert_eq!(recovered(&path, &cipher).unwrap(), (lines.saturating_sub(2) / 2, 0), "at {end}");
        }
    }
}

#[test]
fn a_changed_byte_of_a_journal_is_refused_or_loses_nothing() {
    let (folder, cipher) = (tempfile::tempdir().unwrap(), cipher(&[1; 32], &[]));
    let path = folder.path().join("journal");
    let journal = write_journal(&path, &cipher);
    for (at, change) in (0..journal.len()).flat_map(|at| [(at, 1), (at, 0x40)]) {
        let mut changed = journal.clone();
        changed[at] ^= change;
        fs::write(&path, changed).unwrap();
        // The last line break is under no cipher.
        assert_eq!(recovered(&path, &cipher).ok(), (at + 1 == journal.len()).then_some((3, 0)), "at {at}");
    }
}

#[test]
fn a_page_that_never_reached_the_disk_is_reported() {
    let (folder, cipher) = (tempfile::tempdir().unwrap(), cipher(&[1; 32], &[]));
    let path = folder.path().join("journal");
    let mut journal = write_journal(&path, &cipher);
    let first_result: usize = journal.split_inclusive(|byte| *byte == b'\n').take(3).map(<[u8]>::len).sum();
    journal[first_result..][..64].fill(0);
    fs::write(&path, journal).unwrap();
    assert_eq!(recovered(&path, &cipher).unwrap(), (2, 1));
}

#[test]
fn journal_3_is_read() {
    let cipher = evaluated(
        r#"key_provider "pbkdf2" "main" { passphrase = "correct horse battery staple" }
           method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
           state { method = method.aes_gcm.main }"#,
    );
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/formats/journal-3.txt");
    assert_eq!(recovered(&path, &cipher).unwrap(), (2, 0));
}
