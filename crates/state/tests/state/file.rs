//! Reading and writing format 4.

use std::cell::OnceCell;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use state::{Document, Fingerprint, State, StateFile};
use tempfile::NamedTempFile;

use crate::{fixture, instance, provider};

fn with_instances(provider: &str, instances: Value) -> Result<StateFile, diag::Diagnostic> {
    let resource = json!({"mode": "managed", "type": "a_b", "name": "c", "provider": provider, "instances": instances});
    StateFile::parse(json!({"version": 4, "resources": [resource]}).to_string().as_bytes())
}

/// Terraform wrote the fixture. Only its check results, which come in a random order, have been sorted.
#[test]
fn a_file_of_terraforms_is_written_back_byte_for_byte() {
    let original = std::fs::read_to_string(fixture("state-4.tfstate")).unwrap();
    let resaved = format!("\u{feff}{}", original.replace('\n', "\r\n"));
    for text in [&original, &resaved] {
        assert_eq!(String::from_utf8(StateFile::parse(text.as_bytes()).unwrap().to_bytes()).unwrap(), original);
    }
}

#[test]
fn other_formats_are_refused_by_number() {
    for version in [0, 5] {
        let refusal =
            StateFile::parse(format!(r#"{{"version": {version}, "resources": {{}}}}"#).as_bytes()).unwrap_err();
        assert!(refusal.detail.contains(&format!("format {version}")), "{refusal}");
    }
}

#[test]
fn an_instance_that_appears_twice_is_refused() {
    let refusal = with_instances(r#"provider["a/b"]"#, json!([{"index_key": 0}, {"index_key": 0}])).unwrap_err();
    assert_eq!(refusal.summary, "Duplicate resource instance in state");
}

#[test]
fn what_terraform_0_12_wrote_survives_being_rewritten() {
    let file = with_instances("module.m.provider.aws.west", json!([{"attributes_flat": {"id": "x"}}])).unwrap();
    let written: Value = serde_json::from_slice(&file.to_bytes()).unwrap();
    assert_eq!(written["resources"][0]["provider"], r#"module.m.provider["registry.terraform.io/-/aws"].west"#);
    assert_eq!(written["resources"][0]["instances"][0]["attributes_flat"], json!({"id": "x"}));
    assert_eq!(StateFile::parse(&file.to_bytes()).unwrap(), file);
}

#[test]
fn a_document_of_many_pieces_is_announced_before_it_is_whole() {
    let mut state = State::default();
    for index in 0..5_000 {
        state.set_instance(&format!("a_b.c[{index}]").parse().unwrap(), &provider(), instance(r#"{"id":"x"}"#));
    }
    let (file, stored, announced) = (StateFile::new(state), NamedTempFile::new().unwrap(), OnceCell::new());
    let announce =
        |fingerprint: &Fingerprint| announced.set((fingerprint.clone(), std::fs::read(&stored).unwrap())).unwrap();
    let document = Document::announced(&file, &announce);
    document.write(&mut stored.as_file()).unwrap();
    let bytes = std::fs::read(&stored).unwrap();
    assert_eq!((StateFile::parse(&bytes).unwrap(), document.to_bytes()), (file.clone(), bytes.clone()));
    let (fingerprint, so_far) = announced.get().unwrap();
    assert_eq!(*fingerprint, Fingerprint::new(&file, &bytes));
    assert!(!so_far.is_empty() && StateFile::parse(so_far).is_err());
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || r#"[a "\\<>&,:\[\]{}\n\x01é\u{2028}€]{0,6}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 30, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn attributes_keep_their_meaning_in_any_layout(value in any_json()) {
        let attributes = json!({ "a": value });
        let mut state = State::default();
        state.set_instance(&"a_b.c".parse().unwrap(), &provider(), instance(&format!("{attributes:#}")));
        let bytes = StateFile::new(state.clone()).to_bytes();
        let written: Value = serde_json::from_slice(&bytes).unwrap();
        prop_assert_eq!(&written["resources"][0]["instances"][0]["attributes"], &attributes);
        prop_assert!(StateFile::parse(&bytes).unwrap().state.is_same(&state));
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused(share in 0.0..1.0) {
        let bytes = std::fs::read(fixture("state-4.tfstate")).unwrap();
        let length = ((bytes.len() - 2) as f64 * share) as usize;
        prop_assert!(StateFile::parse(&bytes[..length]).is_err());
    }
}
