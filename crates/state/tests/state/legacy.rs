//! Reading formats 1 to 3, and their flat attributes.

use std::collections::BTreeMap;

use cty::Type;
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use state::{Attributes, StateFile};

/// By the path of a module and the key of an instance, how many deposed objects it has.
type Layout = BTreeMap<Vec<String>, BTreeMap<String, usize>>;

fn any_layout() -> impl Strategy<Value = Layout> {
    btree_map(vec("[ab]", 0..3), btree_map(r"(data\.)?a_[bc]\.[de](\.[0-2])?", 0..3_usize, 0..5), 0..4)
}

/// Each object's id is its own.
fn document(version: u64, layout: &Layout) -> Value {
    let module = |(calls, instances): (&Vec<String>, &BTreeMap<String, usize>)| {
        let instance = |(key, &deposed): (&String, &usize)| {
            let object = |number| json!({"id": format!("{calls:?} {key} {number}"), "attributes": {"a.#": "1", "a.0": "x"}, "meta": {"schema_version": "1"}});
            (
                key.clone(),
                json!({"provider": "", "primary": object(0), "deposed": Vec::from_iter((1..=deposed).map(object))}),
            )
        };
        let path = [&["root".to_owned()], &calls[..]].concat();
        json!({"path": path, "outputs": {"a": {"value": ["x"]}}, "resources": Value::from_iter(instances.iter().map(instance))})
    };
    json!({"version": version, "serial": 7, "lineage": "old", "modules": Vec::from_iter(layout.iter().map(module))})
}

/// The JSON pointer of each value.
fn places(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(members) => members.iter().map(|(name, member)| (name.clone(), member)).collect(),
        _ => Vec::new(),
    };
    inner.into_iter().flat_map(|(step, value)| places(value, format!("{at}/{step}"))).chain([at.clone()]).collect()
}

fn any_damage() -> impl Strategy<Value = Value> {
    prop_oneof![
        prop::sample::select(vec![
            json!(null),
            json!(-1),
            json!(true),
            json!([]),
            json!({}),
            json!([null]),
            json!({"": {}})
        ]),
        r#"(provider\.|module\.a\.)?[a0.\[\]" ]{0,6}"#.prop_map(Value::from),
    ]
}

#[test]
fn a_length_that_no_elements_bear_out_is_refused() {
    let attributes = Attributes::Flat(BTreeMap::from([("a.#".into(), u64::MAX.to_string())]).into());
    let refusal = attributes.decode(&Type::object([("a", Type::list(Type::String))])).unwrap_err();
    assert_eq!(refusal.with_path(), ".a: the list's length does not fit its elements");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_object_reaches_format_4(version in 1..=3_u64, layout in any_layout()) {
        let file = StateFile::parse(document(version, &layout).to_string().as_bytes()).unwrap();
        let objects = file.state.instances().flat_map(|(_, _, instance)| instance.objects());
        let ids: std::collections::BTreeSet<_> = objects.map(|(_, object)| object.id().unwrap()).collect();
        prop_assert_eq!(ids.len(), layout.values().flat_map(BTreeMap::values).map(|deposed| deposed + 1).sum::<usize>());
        prop_assert_eq!((file.serial, &*file.lineage), (7, "old"));
        prop_assert_eq!(StateFile::parse(&file.to_bytes()).unwrap(), file);
    }

    #[test]
    fn a_damaged_file_is_refused_or_can_be_read_back(layout in any_layout(), place: prop::sample::Index, damage in any_damage()) {
        let mut document = document(3, &layout);
        let place = place.get(&places(&document, String::new())).clone();
        *document.pointer_mut(&place).unwrap() = damage;
        if let Ok(file) = StateFile::parse(document.to_string().as_bytes()) {
            prop_assert_eq!(StateFile::parse(&file.to_bytes()).unwrap(), file);
        }
    }

    #[test]
    fn flat_attributes_give_what_was_flattened(rules in vec((btree_set(any::<u16>(), 0..3), btree_map("[a.0]{1,3}", "[a#]{0,2}", 0..3)), 0..12)) {
        let mut flat = BTreeMap::from([("rules.#".to_owned(), rules.len().to_string()), ("unheard_of".into(), String::new())]);
        for (index, (ports, tags)) in rules.iter().enumerate() {
            flat.insert(format!("rules.{index}.ports.#"), ports.len().to_string());
            flat.extend(ports.iter().map(|port| (format!("rules.{index}.ports.{}", !port), port.to_string())));
            flat.insert(format!("rules.{index}.tags.%"), tags.len().to_string());
            flat.extend(tags.iter().map(|(key, text)| (format!("rules.{index}.tags.{key}"), text.clone())));
        }
        let rule = Type::object([("ports", Type::set(Type::Number)), ("tags", Type::map(Type::String)), ("absent", Type::Bool)]);
        let ty = Type::object([("rules", Type::list(rule))]);
        let json = json!({"rules": Vec::from_iter(rules.iter().map(|(ports, tags)| json!({"ports": ports, "tags": tags})))});
        let expected = Attributes::Json(json.to_string().into_bytes().into()).decode(&ty).unwrap();
        prop_assert_eq!(Attributes::Flat(flat.into()).decode(&ty).unwrap(), expected);
    }
}
