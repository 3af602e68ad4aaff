//! Laws of numbers, conversion, marks and the codecs, checked on generated values.

use cty::{Bound, Marks, Number, Type, Value, convert, json, msgpack};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn types() -> impl Strategy<Value = Type> {
    prop_oneof![Just(Type::String), Just(Type::Number), Just(Type::Bool)].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(Type::list),
            inner.clone().prop_map(Type::set),
            inner.clone().prop_map(Type::map),
            vec(inner.clone(), 0..3).prop_map(Type::tuple),
            btree_map("[a-c]", inner, 0..3).prop_map(Type::object),
        ]
    })
}

fn numbers() -> impl Strategy<Value = Number> {
    prop_oneof![
        any::<i64>().prop_map(Number::from),
        (-3..3).prop_map(Number::from),
        "-?[0-9]{1,25}(\\.[0-9]{1,9})?(e-?[0-9]{1,2})?".prop_map(|text| Number::parse(&text).unwrap()),
    ]
}

fn values_of(ty: &Type) -> BoxedStrategy<Value> {
    let element = ty.element_type().cloned().unwrap_or(Type::Bool);
    let members = || ty.members().iter().map(values_of).collect::<Vec<_>>();
    let present = match ty.clone() {
        Type::String => "[ab1\"<\\\\\n\u{1}é\u{301}\u{2028}😀]{0,4}".prop_map(Value::string).boxed(),
        Type::Number => numbers().prop_map(Value::number).boxed(),
        Type::Bool | Type::Dynamic => any::<bool>().prop_map(Value::bool).boxed(),
        Type::List(_) => {
            vec(values_of(&element), 0..3).prop_map(move |items| Value::list(element.clone(), items)).boxed()
        }
        Type::Set(_) => {
            vec(values_of(&element), 0..4).prop_map(move |items| Value::set(element.clone(), items)).boxed()
        }
        Type::Map(_) => btree_map("[a-c]", values_of(&element), 0..3)
            .prop_map(move |items| Value::map(element.clone(), items))
            .boxed(),
        Type::Tuple(_) => members().prop_map(Value::tuple).boxed(),
        Type::Object(object) => members().prop_map(move |items| Value::object_of(&object, items)).boxed(),
    };
    prop_oneof![9 => present, 1 => Just(Value::null(ty.clone()))].boxed()
}

fn values() -> impl Strategy<Value = Value> {
    types().prop_flat_map(|ty| values_of(&ty))
}

/// Applies `change` to the parts of the value that the bits of `choice` pick.
fn here_and_there(value: &Value, mut choice: u64, change: impl Fn(Value) -> Value) -> Value {
    value.transform(|_, part| {
        choice = choice.rotate_right(2);
        if choice.is_multiple_of(4) { change(part) } else { part }
    })
}

/// An unknown that could turn out to be `value`.
fn obscure(value: Value) -> Value {
    let unknown = Value::unknown(value.ty().clone());
    let bound = value.as_number().cloned().map(Bound::inclusive);
    let unknown = unknown.refine_prefix(value.as_str().unwrap_or_default()).refine_bounds(bound, None);
    if value.is_null() { unknown } else { unknown.refine_not_null().refine_length(value.length_range().0, None) }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_round_trips(value in values()) {
        for ty in [value.ty(), &Type::Dynamic] {
            prop_assert_eq!(&json::decode(&json::encode(&value, ty)?, ty)?, &value);
        }
        prop_assert_eq!(&json::decode_type(json::encode_type(value.ty()).as_bytes())?, value.ty());
    }

    #[test]
    fn plain_json_converts_back(value in values()) {
        let plain = json::decode_plain(json::encode_plain(&value)?.as_bytes())?;
        prop_assert_eq!(convert(&plain, value.ty())?, value);
    }

    #[test]
    fn msgpack_round_trips_with_unknowns(value in values(), choice: u64) {
        let value = here_and_there(&value, choice, obscure);
        for ty in [value.ty(), &Type::Dynamic] {
            prop_assert_eq!(&msgpack::decode(&msgpack::encode(&value, ty)?, ty)?, &value);
        }
    }

    #[test]
    fn msgpack_that_is_cut_short_is_refused(value in values(), cut: prop::sample::Index) {
        let bytes = msgpack::encode(&value, value.ty())?;
        prop_assert!(msgpack::decode(&bytes[..cut.index(bytes.len())], value.ty()).is_err());
    }

    #[test]
    fn conversion_gives_the_type_asked_for(value in values(), ty in types()) {
        match convert(&value, &ty) {
            Ok(converted) => prop_assert_eq!(converted.ty(), &ty),
            Err(_) => prop_assert_ne!(value.ty(), &ty),
        }
    }

    #[test]
    fn every_type_converts_to_the_unified_one(types in vec(types(), 1..4)) {
        if let Some(unified) = cty::unify(&types) {
            prop_assert!(types.iter().all(|ty| cty::can_convert(ty, &unified)));
        }
    }

    #[test]
    fn marks_come_back_by_their_paths(value in values(), choice: u64) {
        let marked = here_and_there(&value, choice, |part| part.with_marks(&Marks::SENSITIVE));
        let (bare, paths) = (marked.unmarked_deep(), marked.marked_paths());
        prop_assert_eq!(&bare, &value);
        prop_assert_eq!(bare.mark_with_paths(&paths), marked);
    }

    #[test]
    fn a_set_ignores_order_and_repeats(items in types().prop_flat_map(|ty| vec(values_of(&ty), 1..24))) {
        let set = Value::set(Type::Dynamic, items.clone());
        prop_assert_eq!(&set, &Value::set(Type::Dynamic, items.iter().rev().chain(&items).cloned()));
        prop_assert!(items.iter().all(|item| set.set_contains(item)));
    }

    #[test]
    fn a_partly_unknown_value_is_never_said_to_differ_from_itself(value in values(), choice: u64) {
        prop_assert_ne!(here_and_there(&value, choice, obscure).known_equals(&value), Some(false));
    }

    #[test]
    fn numbers_print_and_parse_back(number in numbers()) {
        prop_assert_eq!(Number::parse(&number.to_string()), Some(number));
    }

    #[test]
    fn doubles_compute_as_the_processor_does(a in prop::num::f64::NORMAL, b in -1e9..1e9f64) {
        let [x, y] = [a, b].map(|value| Number::from_f64(value).unwrap());
        prop_assert_eq!(x.to_string().parse::<f64>()?, a);
        prop_assert_eq!(x.checked_add(&y).unwrap().to_f64(), a + b);
        prop_assert_eq!(x.floor().to_f64(), a.floor());
        prop_assert_eq!(y.to_fixed(3), format!("{b:.3}"));
        if (a / b).is_normal() {
            prop_assert_eq!(x.checked_div(&y).unwrap().to_f64(), a / b);
        }
    }

    #[test]
    fn integers_compute_exactly(a: i64, b: i64) {
        let parse = |value: i128| Number::parse(&value.to_string());
        let (a, b) = (i128::from(a), i128::from(b) | 1);
        let (x, y) = (parse(a).unwrap(), parse(b).unwrap());
        let results = [x.checked_add(&y), x.checked_sub(&y), x.checked_mul(&y), x.checked_rem(&y)];
        prop_assert_eq!(results, [a + b, a - b, a * b, a % b].map(parse));
    }
}

#[test]
fn refined_unknowns_are_encoded_as_terraform_sends_them() {
    let value = Value::unknown_not_null(Type::String).refine_prefix("ab-");
    assert_eq!(msgpack::encode(&value, &Type::String).unwrap(), b"\xd7\x0c\x82\x01\xc2\x02\xa3ab-");
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let decode = || json::decode_plain(&[b'['; 100_000]).unwrap_err().message;
    let message = std::thread::Builder::new().stack_size(64 << 20).spawn(decode).unwrap().join().unwrap();
    assert!(message.contains("limit"), "{message}");
}
