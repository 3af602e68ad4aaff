//! The contract's rules, on values written as JSON in which `"?"` is unknown.

use cty::{Type, Value};
use lang::schema::{Attribute, Block, NestedBlock, Nesting};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn schema() -> Block {
    let item = || {
        Block::new()
            .attribute("name", Attribute::optional(Type::String))
            .attribute("id", Attribute::computed(Type::String))
    };
    item()
        .attribute("secret", Attribute::optional(Type::String).write_only())
        .attribute("keys", Attribute::optional(Type::map(Type::String)).sensitive())
        .attribute("one", Attribute { optional: true, computed: true, ..Attribute::nested(Nesting::Single, item()) })
        .block("list", NestedBlock::new(Nesting::List, item()))
        .block("set", NestedBlock::new(Nesting::Set, item()))
}

fn raw(json: &str) -> Value {
    let value = cty::json::decode(json.as_bytes(), schema().implied_type()).unwrap();
    value.transform(|_, value| if value.as_str() == Some("?") { Value::unknown(Type::String) } else { value })
}

fn value(json: &str) -> Value {
    normalize(&schema(), &raw(json))
}

fn paths(violations: Vec<Violation>) -> Vec<String> {
    violations.iter().map(|violation| violation.path.to_string()).collect()
}

#[test]
fn a_proposal_keeps_computed_values_of_matching_elements() {
    for (prior, config, expected) in [
        ("null", r#"{"name":"a","secret":"s"}"#, r#"{"name":"a"}"#),
        (r#"{"id":"1","name":"a"}"#, "{}", r#"{"id":"1"}"#),
        (
            r#"{"list":[{"name":"a","id":"1"}]}"#,
            r#"{"list":[{"name":"b"},{"name":"a"}]}"#,
            r#"{"list":[{"name":"b","id":"1"},{"name":"a"}]}"#,
        ),
        (
            r#"{"set":[{"name":"a","id":"1"},{"name":"b","id":"2"}]}"#,
            r#"{"set":[{"name":"b"},{"name":"c"}]}"#,
            r#"{"set":[{"name":"b","id":"2"},{"name":"c"}]}"#,
        ),
        (r#"{"one":{"id":"1"}}"#, "{}", r#"{"one":{"id":"1"}}"#),
        (r#"{"one":{"id":"1","name":"a"}}"#, "{}", "{}"),
    ] {
        assert_eq!(proposed_new_state(&schema(), &value(prior), &value(config)), value(expected), "{prior} {config}");
    }
}

#[test]
fn a_deferred_read_leaves_computed_attributes_unknown() {
    let config = value(r#"{"name":"a","one":{},"list":[{}]}"#);
    let expected = value(r#"{"name":"a","id":"?","one":{"id":"?"},"list":[{"id":"?"}]}"#);
    assert_eq!(planned_data_source(&schema(), &config), expected);
}

#[test]
fn a_plan_must_keep_to_the_configuration_or_the_prior_state() {
    let prior = value(r#"{"name":"A"}"#);
    for (config, planned, expected) in [
        (r#"{"name":"a","secret":"s"}"#, r#"{"name":"a","id":"?"}"#, &[][..]),
        (r#"{"name":"a"}"#, r#"{"name":"A"}"#, &[]),
        (r#"{"name":"a"}"#, r#"{"name":"b"}"#, &[".name"]),
        (r#"{"name":"?"}"#, r#"{"name":"b"}"#, &[".name"]),
        ("{}", r#"{"name":"A"}"#, &[".name"]),
        ("{}", "null", &[""]),
        (r#"{"list":[{}]}"#, "{}", &[".list"]),
        (r#"{"list":[{"name":"a"}]}"#, r#"{"list":[{"name":"b"}]}"#, &[".list[0].name"]),
        (r#"{"one":{"name":"a"}}"#, r#"{"one":{"name":"a","id":"?"}}"#, &[]),
        (r#"{"one":{"name":"a"}}"#, r#"{"one":{}}"#, &[".one.name"]),
    ] {
        assert_eq!(paths(check_plan(&schema(), &prior, &value(config), &value(planned))), expected, "{planned}");
    }
}

#[test]
fn a_plan_may_drop_refinements() {
    let config = value("{}").with_attr("name", Value::unknown(Type::String).refine_prefix("abc-"));
    assert!(check_plan(&schema(), &value("null"), &config, &value(r#"{"name":"?"}"#)).is_empty());
}

#[test]
fn a_result_must_keep_what_the_plan_knew() {
    for (planned, actual, expected) in [
        (r#"{"id":"?"}"#, r#"{"id":"1"}"#, &[][..]),
        (r#"{"id":"1"}"#, r#"{"id":"2"}"#, &[".id"]),
        (r#"{"id":"1"}"#, r#"{"id":"?"}"#, &[".id"]),
        ("{}", r#"{"id":"1"}"#, &[".id"]),
        ("{}", "null", &[""]),
        (r#"{"keys":{"hidden":"a"}}"#, r#"{"keys":{"hidden":"b"}}"#, &[".keys"]),
        (r#"{"list":[{}]}"#, r#"{"list":[{},{}]}"#, &[".list"]),
        (r#"{"set":[{"name":"?"},{"name":"?"}]}"#, r#"{"set":[{"name":"a"}]}"#, &[]),
        (r#"{"set":[{"name":"?"}]}"#, r#"{"set":[{"name":"a"},{"name":"b"}]}"#, &[".set"]),
        (r#"{"set":[{"name":"a","id":"?"}]}"#, r#"{"set":[{"name":"b","id":"1"}]}"#, &[".set"]),
    ] {
        assert_eq!(paths(check_compatible(&schema(), &value(planned), &value(actual))), expected, "{actual}");
    }
}

#[test]
fn absent_blocks_become_empty() {
    assert_eq!(value("{}"), raw(r#"{"list":[],"set":[]}"#));
}

#[test]
fn write_only_values_must_not_come_back() {
    assert_eq!(paths(check_write_only(&schema(), &value(r#"{"secret":"s"}"#))), [".secret"]);
    assert!(check_write_only(&schema(), &value("{}")).is_empty());
}

fn with_set(names: impl IntoIterator<Item = u16>, id: impl Fn(u16) -> String) -> Value {
    let items: Vec<_> = names.into_iter().map(|name| format!(r#"{{"name":"{name}","id":{}}}"#, id(name))).collect();
    value(&format!(r#"{{"set":[{}]}}"#, items.join(",")))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// The sizes lie on both sides of the one at which sets are indexed.
    #[test]
    fn sets_of_any_size_are_paired_alike(
        before in prop::collection::btree_set(0..60_u16, 0..50),
        after in prop::collection::btree_set(0..60_u16, 0..50),
    ) {
        let id = |name| format!("\"id-{name}\"");
        let prior = with_set(before.clone(), id);
        let config = with_set(after.clone(), |_| "null".into());
        let kept = |name| if before.contains(&name) { id(name) } else { "null".into() };
        prop_assert_eq!(proposed_new_state(&schema(), &prior, &config), with_set(after.clone(), kept));
        let planned = with_set(after.clone(), |_| "\"?\"".into());
        prop_assert_eq!(check_compatible(&schema(), &planned, &prior).is_empty(), before == after);
        prop_assert!(check_compatible(&schema(), &planned, &with_set(after, id)).is_empty());
    }
}
