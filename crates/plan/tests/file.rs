//! The saved plan's format: it keeps everything, and refuses every damage with its cause.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read, Write};
use std::time::{Duration, UNIX_EPOCH};

use addrs::{AbsProviderConfig, DeposedKey, Provider};
use cty::{Marks, Number, Path, Step, Type, Value};
use plan::{
    Action, Attachments, Change, FileError, FunctionResult, FunctionResults, Importing, Mode, Origin, OutputChange,
    Plan, Reason, RelevantAttribute, SavedPlan,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sha2::{Digest, Sha256};
use state::{CheckKind, CheckResult, CheckStatus, Object, State};

fn change(address: &str, action: Action, before: Value, after: Value) -> Change {
    let provider = AbsProviderConfig {
        module: addrs::ModulePath::root(),
        provider: Provider::implied("test", Default::default()),
        alias: None,
    };
    Change::new(address.parse().unwrap(), provider, action, before, after)
}

/// Sets every field but the functions' results. The fixtures hold this, so add to a copy and leave it as it is.
fn sample() -> SavedPlan {
    let object = |size: Value| {
        Value::object([
            ("size", size),
            ("secret", Value::string("hunter2").with_marks(&Marks::SENSITIVE)),
            ("tags", Value::set(Type::String, [Value::string("é")])),
            ("anything", Value::NULL),
        ])
    };
    let before = object(Value::number(Number::parse("0.1").unwrap()));
    let after = object(Value::unknown_not_null(Type::Number));
    let replaced = Change {
        previous_address: Some(Box::new("test_thing.old".parse().unwrap())),
        reason: Some(Reason::ReplaceBecauseCannotUpdate),
        before_identity: Some(Value::object([("id", Value::string("a"))])),
        after_identity: Some(Value::object([("id", Value::string("b"))])),
        replace_paths: vec![
            Path::new().attr("size").key("k").index(2),
            Path::new().attr("tags").join(Step::Element(Value::string("é"))),
        ],
        private: vec![0, 255],
        importing: Some(Box::new(Importing::Id("a".into()))),
        generated_config: Some("resource {}".into()),
        ..change(r#"module.m["k"].test_thing.a[3]"#, Action::CreateThenDelete, before.clone(), after)
    };
    let deposed = Change {
        deposed: Some(DeposedKey::from(7)),
        importing: Some(Box::new(Importing::Identity(Value::object([("id", Value::string("c"))])))),
        ..change(r#"test_thing.b["x"]"#, Action::Delete, before.clone(), Value::null(before.ty().clone()))
    };
    let mut prior_state = State::default();
    prior_state.set_object(&replaced.address, None, &replaced.provider, Some(Object::default().into()));
    let plan = Plan {
        order: Default::default(),
        unread: None,
        mode: Mode::Destroy,
        variables: [("zones".into(), Value::tuple([Value::string("a"), Value::TRUE]))].into(),
        apply_time_variables: ["token".into()].into(),
        targets: addrs::Targeting::Only(vec!["module.m".parse().unwrap(), "test_thing.b[0]".parse().unwrap()]),
        deferred: Vec::new(),
        prior_state,
        causes: Default::default(),
        invocations: Vec::new(),
        module_outputs: Default::default(),
        relevant_attributes: vec![RelevantAttribute {
            resource: replaced.address.clone(),
            path: Path::new().attr("size"),
        }],
        changes: vec![replaced, deposed],
        drift: vec![change("data.test_thing.c", Action::NoOp, before.clone(), before)],
        outputs: vec![OutputChange {
            name: "o".into(),
            action: Action::Create,
            before: Value::NULL,
            after: Value::DYNAMIC,
            sensitive: true,
        }],
        checks: vec![CheckResult {
            kind: CheckKind::Output,
            address: "output.o".into(),
            status: CheckStatus::Unknown,
            objects: Vec::new(),
        }],
        opened: Default::default(),
        dialect: Default::default(),
        function_results: FunctionResults::default(),
        files: Default::default(),
        timestamp: UNIX_EPOCH + Duration::from_secs(1_800_000_000),
        errored: true,
    };
    let origin = Origin {
        backend: "local".into(),
        backend_config: "{}".into(),
        workspace: "blue".into(),
        lineage: "ours".into(),
        serial: 4,
        ..Origin::default()
    };
    let attachments = Attachments {
        configuration: [("../common module/main.tf".into(), b"\xef\xbb\xbf# x\r\n".to_vec())].into(),
        lock_file: "# none".into(),
        schemas: [("example.test/a/b".into(), vec![1, 2, 3])].into(),
    };
    SavedPlan { plan, origin, attachments, provider_limits: Default::default() }
}

/// The sample, with a long result under call 1, a short one under call 2, and a provider's under call 3.
fn sample_with_results() -> SavedPlan {
    let result = |call: u8| {
        ([call; 32], FunctionResult { digest: [call + 10; 32], is_short: call == 2, is_provided: call == 3 })
    };
    let mut saved = sample();
    saved.plan.function_results = BTreeMap::from([1, 2, 3].map(result)).into();
    saved
}

fn assert_results(results: &FunctionResults) {
    for call in [1, 2] {
        let mut other = [call + 10; 32];
        assert_eq!(results.agree(&[call; 32], Some(&other)), Some(true));
        other[31] = 0;
        assert_eq!(results.agree(&[call; 32], Some(&other)), Some(false));
        assert_eq!(results.agree(&[call; 32], None), Some(false));
    }
    assert_eq!(results.agree(&[3; 32], None), None, "beside a short file, a provider's call is left out");
}

fn fixture(name: &str) -> SavedPlan {
    let path = format!("{}/../../testdata/formats/{name}", env!("CARGO_MANIFEST_DIR"));
    SavedPlan::read(std::fs::File::open(path).unwrap()).unwrap()
}

fn assert_same(read: &SavedPlan, written: &SavedPlan) {
    let mut read = read.clone();
    read.plan.function_results = written.plan.function_results.clone();
    let read = &read;
    assert_eq!(format!("{read:#?}"), format!("{written:#?}"));
    // A value's debug form hides what is sensitive.
    let values = |saved: &SavedPlan| -> Vec<Value> {
        saved.plan.changes.iter().flat_map(|change| [change.before.clone(), change.after.clone()]).collect()
    };
    assert_eq!(values(read), values(written));
}

fn refusal(bytes: &[u8]) -> FileError {
    SavedPlan::read(bytes).expect_err("it should be refused")
}

/// The sample with each entry edited, under a correct checksum.
fn rebuilt(edit: impl Fn(&str, &mut Vec<u8>)) -> Vec<u8> {
    let mut original = zip::ZipArchive::new(Cursor::new(sample().to_bytes().unwrap())).unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["tuff-plan.json", "plan", "prior.tfstate", "attachments"] {
        let mut content = Vec::new();
        original.by_name(name).unwrap().read_to_end(&mut content).unwrap();
        edit(name, &mut content);
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&content).unwrap();
    }
    zip.set_raw_comment(original.comment().into()).unwrap();
    let mut bytes = zip.finish().unwrap().into_inner();
    bytes.truncate(bytes.len() - 64);
    bytes.extend(hex::encode(Sha256::digest(&bytes)).into_bytes());
    bytes
}

#[test]
fn every_field_survives() {
    let read = SavedPlan::read(&*sample_with_results().to_bytes().unwrap()).unwrap();
    assert_same(&read, &sample());
    assert_results(&read.plan.function_results);
    assert_ne!(read.plan.function_results, fixture("plan-v2.tfplan").plan.function_results, "each has its own salt");
}

#[test]
fn the_files_of_version_2_stay_readable_and_survive_another_saving() {
    let saved = fixture("plan-v2-files.tfplan").to_bytes().unwrap();
    let (mut files, root) = (SavedPlan::read(&*saved).unwrap().plan.files, tempfile::tempdir().unwrap());
    files.restore(root.path()).unwrap();
    let listed: Vec<_> = files.files().map(|(at, entry, size)| (&*at.module, &*entry.path, entry.mode, size)).collect();
    assert_eq!(listed, [("", "bin/run", 0o755, 3), ("", "note", 0o600, 6)]);
    assert_eq!(std::fs::read(root.path().join(&files.directories[0].name).join("note")).unwrap(), b"hello\n");
}

#[test]
fn the_options_of_version_2_stay_readable_and_survive_another_saving() {
    let saved = SavedPlan::read(&*fixture("plan-v2-options.tfplan").to_bytes().unwrap()).unwrap();
    assert_eq!((saved.plan.order, saved.plan.unread), (plan::Order::Instances, Some(1)));
    assert_eq!(saved.provider_limits, [(addrs::Provider::built_in(), 3)].into());
}

#[test]
fn the_dialect_of_version_2_stays_readable_and_survives_another_saving() {
    let plan = SavedPlan::read(&*fixture("plan-v2-dialect.tfplan").to_bytes().unwrap()).unwrap().plan;
    assert_eq!(plan.dialect, addrs::Dialect::OpenTofu);
    assert_eq!(plan.opened, [("ephemeral.terraform_temp_file.a[0]".parse().unwrap(), Provider::built_in())].into());
}

#[test]
fn the_causes_of_version_2_stay_readable_and_survive_another_saving() {
    let causes = SavedPlan::read(&*fixture("plan-v2-causes.tfplan").to_bytes().unwrap()).unwrap().plan.causes;
    let listed: Vec<_> = causes.values().flatten().map(|cause| (cause.event, &*cause.name)).collect();
    assert_eq!(
        listed,
        [(plan::Upstream::Variable, "var.release"), (plan::Upstream::Replaced, "terraform_data.image.id")]
    );
}

#[test]
fn the_deferrals_and_exclusions_of_version_2_stay_readable_and_survive_another_saving() {
    let plan = SavedPlan::read(&*fixture("plan-v2-deferred.tfplan").to_bytes().unwrap()).unwrap().plan;
    let listed: Vec<_> = plan.deferred.iter().map(|it| format!("{}: {}", it.address, it.explanation())).collect();
    let cause = "terraform_data.record[*]: its instances depend on terraform_data.zone.id";
    assert_eq!(listed, [cause, "terraform_data.summary: it has to wait for what is deferred"]);
    assert_eq!(plan.targets, addrs::Targeting::AllBut(vec!["terraform_data.apart".parse().unwrap()]));
}

#[test]
fn the_invocations_of_version_2_stay_readable_and_survive_another_saving() {
    let plan = SavedPlan::read(&*fixture("plan-v2-invocations.tfplan").to_bytes().unwrap()).unwrap().plan;
    let [invocation] = &plan.invocations[..] else { panic!("{:?}", plan.invocations) };
    assert_eq!(invocation.to_string(), r#"action.test_action.notify["a b"] (triggered by terraform_data.app)"#);
    assert!(invocation.is_after());
    let (name, value) = (invocation.config.member("name"), invocation.config.member("value"));
    assert_eq!((name.as_str(), name.is_sensitive(), value.is_unknown()), (Some("swordfish"), true, true));
}

#[test]
fn version_1_stays_readable() {
    let read = fixture("plan-v1.tfplan");
    assert_same(&read, &sample());
    let agree = |result| read.plan.function_results.agree(&[255; 32], Some(&[result; 32]));
    assert_eq!((agree(7), agree(8)), (Some(true), Some(false)));
}

#[test]
fn version_2_stays_readable() {
    let read = fixture("plan-v2.tfplan");
    assert_same(&read, &sample());
    assert_results(&read.plan.function_results);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let whole = sample().to_bytes().unwrap();
    for at in 1..whole.len() {
        assert!(matches!(refusal(&whole[..at]), FileError::Truncated(length) if length == at), "cut at {at}");
        let mut altered = whole.clone();
        altered[at] ^= 1;
        let error = refusal(&altered);
        assert!(matches!(error, FileError::Altered) || at < 4 || at >= whole.len() - 81, "byte {at}: {error}");
    }
    assert!(matches!(refusal(&[&whole[..], b"\n"].concat()), FileError::Altered));
}

#[test]
fn other_input_is_named() {
    assert!(matches!(refusal(b""), FileError::Empty));
    assert!(matches!(refusal(b"Salted__12345678"), FileError::Encrypted("OpenSSL")));
    assert!(matches!(refusal(b"{\n  \"version\": 4"), FileError::Json));
    assert!(matches!(SavedPlan::read(io::repeat(b'y')), Err(FileError::Unrecognized)), "an endless stream");
    let mut terraform = zip::ZipWriter::new(Cursor::new(Vec::new()));
    terraform.start_file("tfplan", zip::write::SimpleFileOptions::default()).unwrap();
    assert!(matches!(refusal(terraform.finish().unwrap().get_ref()), FileError::Foreign));
}

#[test]
fn a_later_version_is_named() {
    let later = rebuilt(|name, content| {
        if name == "tuff-plan.json" {
            *content = br#"{"format_version": 3, "written_by": "9.0.0", "origin": []}"#.to_vec();
        }
    });
    assert!(matches!(refusal(&later), FileError::Version { version: 3, .. }));
}

#[test]
fn an_ephemeral_value_is_never_written() {
    let mut saved = sample();
    saved.plan.variables.insert("token".into(), Value::tuple([Value::string("x").with_marks(&Marks::EPHEMERAL)]));
    assert!(matches!(saved.to_bytes(), Err(FileError::Unwritable(_))));
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn wrong_contents_under_a_right_checksum_are_read_or_called_invalid(at: usize, byte: u8) {
        let bytes = rebuilt(|name, content| {
            if name == "plan" {
                let length = content.len();
                content[at % length] = byte;
            }
        });
        prop_assert!(matches!(SavedPlan::read(&*bytes), Ok(_) | Err(FileError::Malformed(_))));
    }
}
