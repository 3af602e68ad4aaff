//! Evaluating with unknowns never contradicts evaluating with the values.

use cty::Value;
use proptest::prelude::*;

use crate::generate::{VARIABLES, expression, settings};
use crate::scope::{TestScope, parse};

/// Makes the value unknown, or some of what it holds, as the next bits of `mask` say.
fn obscure(value: &Value, mask: &mut u64) -> Value {
    *mask = mask.rotate_right(2);
    match *mask & 3 {
        0 => Value::unknown(value.ty().clone()),
        1 => value.clone(),
        _ => value.with_values(value.values().iter().map(|inner| obscure(inner, mask)).collect()),
    }
}

fn could_become(early: &Value, actual: &Value) -> bool {
    if early.is_unknown() {
        return actual.ty().conforms_to(early.ty()) && !early.refinements().excludes(actual);
    } else if early.is_wholly_known() {
        return early == actual;
    }
    let mut pairs = early.values().iter().zip(actual.values());
    early.len() == actual.len()
        && early.keys() == actual.keys()
        && pairs.all(|(early, actual)| could_become(early, actual))
}

proptest! {
    #![proptest_config(settings())]

    #[test]
    fn what_is_known_early_holds_later(text in expression(), mut mask: u64) {
        let (expr, mut scope) = (parse(&text), TestScope::new(VARIABLES));
        let Ok(actual) = scope.run(&expr) else { return Ok(()) };
        let obscured = scope.variables.values().iter().map(|value| obscure(value, &mut mask));
        scope.variables = scope.variables.with_values(obscured.collect());
        let early = scope.run(&expr);
        prop_assert!(early.as_ref().is_ok_and(|early| could_become(early, &actual)), "{early:?} became {actual:?} with {:?}", scope.variables);
    }
}
