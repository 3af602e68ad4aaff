//! Laws that all built-in functions obey, and round trips through the encoders.

use std::io::Read;

use base64::Engine;
use cty::{Marks, Type, Value};
use functions::{Context, Error, Function, Purity};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const SECRET: &str = "hunter2";
const RUN_BY_EVALUATOR: [&str; 6] = ["try", "can", "templatefile", "templatestring", "convert", "type"];

fn call(name: &str, arguments: &[Value]) -> Result<Value, Error> {
    functions::lookup(name).unwrap().call(arguments.to_vec(), &Context::default())
}

fn documents(leaves: impl Strategy<Value = Value> + 'static, keys: &'static str) -> impl Strategy<Value = Value> {
    leaves.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::tuple),
            btree_map(keys, inner, 0..3).prop_map(Value::object)
        ]
    })
}

fn arguments_for(ty: &Type) -> BoxedStrategy<Value> {
    let texts = ["", "a", "b", "1", "%s", "%d-%v", "(a)|b", "10.0.0.0/8", "[1]", "1h", "2030-01-01T00:00:00Z", SECRET];
    let strings = select(texts.to_vec()).prop_map(Value::string);
    let numbers = select(vec![-1, 0, 1, 2, 16, i64::MAX, i64::MIN]).prop_map(Value::number);
    match ty {
        Type::String => strings.boxed(),
        Type::Number => numbers.boxed(),
        Type::Bool => any::<bool>().prop_map(Value::bool).boxed(),
        Type::List(element) | Type::Set(element) => vec(arguments_for(element), 0..3).prop_map(Value::tuple).boxed(),
        _ => {
            let collections = select(vec![
                Type::Dynamic,
                Type::list(Type::Dynamic),
                Type::set(Type::Dynamic),
                Type::map(Type::Dynamic),
            ]);
            let plain = documents(prop_oneof![4 => strings, 2 => numbers, 1 => Just(Value::NULL)], "[ab]");
            (plain, collections).prop_map(|(value, ty)| cty::convert(&value, &ty).unwrap_or(value)).boxed()
        }
    }
}

fn calls() -> impl Strategy<Value = (&'static str, Vec<Value>)> {
    let is_testable =
        |function: &&Function| function.purity == Purity::Pure && !RUN_BY_EVALUATOR.contains(&function.name);
    let functions: Vec<&Function> = functions::all().iter().copied().filter(is_testable).collect();
    (select(functions), 0..3usize).prop_flat_map(|(function, extra)| {
        let signature = function.signature();
        let parameters = (0..signature.parameters.len() + extra).filter_map(|index| signature.parameter(index));
        (Just(function.name), parameters.map(|parameter| arguments_for(&parameter.ty)).collect::<Vec<_>>())
    })
}

/// Whether a result that was computed from unknowns allows the one computed from the real values.
fn allows(early: &Value, real: &Value) -> bool {
    if early.is_unknown() {
        return (early.ty().has_dynamic() || early.ty() == real.ty()) && !early.refinements().excludes(real);
    }
    if early.is_wholly_known() {
        return early == real;
    }
    let members = || early.values().iter().zip(real.values()).all(|(early, real)| allows(early, real));
    early.ty().is_set() || (early.len() == real.len() && early.keys() == real.keys() && members())
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn unknown_arguments_never_contradict_the_real_ones((name, arguments) in calls(), mut choice: u64) {
        let mut obscure = |argument: &Value| argument.transform(|_, part| {
            choice = choice.rotate_right(2);
            if choice.is_multiple_of(4) && !part.is_null() { Value::unknown(part.ty().clone()) } else { part }
        });
        let early = call(name, &arguments.iter().map(&mut obscure).collect::<Vec<_>>());
        // Like Terraform's, `matchkeys` gives an empty list for unknown keys.
        if let (Ok(early), Ok(real), false) = (early, call(name, &arguments), name == "matchkeys") {
            prop_assert!(allows(&early, &real), "{early:?} became {real:?}");
        }
    }

    #[test]
    fn a_sensitive_argument_shows_in_neither_result_nor_error((name, arguments) in calls()) {
        let protect = |argument: &Value| argument.transform(|_, part| {
            if part.as_str() == Some(SECRET) { part.with_marks(&Marks::SENSITIVE) } else { part }
        });
        let shown = format!("{:?}", call(name, &arguments.iter().map(protect).collect::<Vec<_>>()));
        prop_assert!(name == "nonsensitive" || !shown.contains(SECRET), "{shown}");
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn yaml_round_trips(value in documents("([ay1:#\"\t\n é😀-]{0,5}|[a ]{90})".prop_map(Value::string), "([a\n <]{0,3}|k{130})")) {
        prop_assert_eq!(call("yamldecode", &[call("yamlencode", std::slice::from_ref(&value)).unwrap()]), Ok(value));
    }

    #[test]
    fn gzip_decompresses(parts in vec(("[ -~]{0,40}", 1..300usize), 0..8)) {
        let text: String = parts.iter().map(|(part, times)| part.repeat(*times)).collect();
        let encoded = call("base64gzip", &[text.as_str().into()]).unwrap();
        let bytes = base64::engine::general_purpose::STANDARD.decode(encoded.as_str().unwrap())?;
        let mut decompressed = String::new();
        flate2::read::GzDecoder::new(&bytes[..]).read_to_string(&mut decompressed)?;
        prop_assert_eq!(decompressed, text);
    }
}

#[test]
fn results_past_a_limit_are_refused() {
    let doubled = (0..40).fold(Value::string("x"), |half, _| Value::tuple([half.clone(), half]));
    let thousand = Value::tuple((0..1000).map(Value::number));
    let megabyte = Value::string("x".repeat(1 << 20));
    let aliases: String = (1..40).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    let calls: [(&str, Vec<Value>); 12] = [
        ("jsonencode", vec![doubled.clone()]),
        ("yamlencode", vec![doubled.clone()]),
        ("format", vec!["%v".into(), doubled]),
        ("format", vec!["%999999999s".into(), "x".into()]),
        ("indent", vec![i64::MAX.into(), "a\nb".into()]),
        ("formatlist", vec!["%[1]s%[2]d".into(), megabyte.clone(), thousand.clone()]),
        ("replace", vec![megabyte.clone(), "/.+/".into(), "$0".repeat(100_000).into()]),
        ("yamlencode", vec![(0..150).fold("x\n".repeat(1 << 20).into(), |inner, _| Value::tuple([inner]))]),
        ("range", vec![1025.into()]),
        ("setproduct", vec![thousand; 3]),
        ("yamldecode", vec![format!("- &a0 x\n{aliases}").into()]),
        ("fileset", vec![".".into(), "{a,b}".repeat(20).into()]),
    ];
    for (name, arguments) in calls {
        let message = call(name, &arguments).err().map(|error| error.message).unwrap_or_default();
        assert!(message.contains("limit"), "{name}: {message}");
    }
}
