//! Keeping the values of subexpressions saves work and changes no result.

use std::sync::atomic::Ordering;

use lang::Memo;
use proptest::prelude::*;

use crate::generate::{VARIABLES, expression, settings};
use crate::scope::{TestScope, parse};

/// How often `f` is called when the expression is evaluated for three instances.
fn calls(text: &str) -> usize {
    let expr = parse(&text.replace("f(", "provider::test::echo("));
    let mut scope = TestScope { memo: Some(Memo::default()), ..TestScope::new(VARIABLES) };
    for index in 0..3 {
        scope.index = index;
        scope.run(&expr).unwrap();
    }
    scope.echo.calls.load(Ordering::Relaxed)
}

#[test]
fn what_does_not_vary_is_evaluated_once() {
    assert_eq!(calls("element(f(var.o[*].id), count.index)"), 1);
    assert_eq!(calls("[for x in var.l : [x, count.index, f(var.s)]]"), 1);
    assert_eq!(calls("[for x in var.l : [x, f(count.index)]]"), 3);
    assert_eq!(calls("[for x in var.l : f([x, count.index])]"), 9);
    assert_eq!(calls("[for x in var.l : f(uuid())]"), 9);
}

proptest! {
    #![proptest_config(settings())]

    #[test]
    fn instances_that_share_a_memo_get_their_own_values(text in expression()) {
        let expr = parse(&text);
        let mut sharing = TestScope { memo: Some(Memo::default()), ..TestScope::new(VARIABLES) };
        for index in 0..3 {
            sharing.index = index;
            let alone = TestScope { index, ..TestScope::new(VARIABLES) };
            prop_assert_eq!(sharing.run(&expr), alone.run(&expr));
        }
    }
}
