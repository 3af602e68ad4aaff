//! Functions that say what an unknown will turn out to be, and fail if it turns out otherwise.

use cty::{Type, Value};

use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{any, number, string};
use crate::{Error, Parameter};

pub(crate) fn functions() -> Vec<Function> {
    let subject = |name| any(name).nullable().unknown().untyped();
    let mut all = vec![
        define("assumenotnull", [subject("value")], Type::Dynamic)
            .about("Gives its argument, which is taken not to be null.")
            .body(not_null),
        define("assumestringprefix", [string("string").nullable().unknown(), string("prefix")], Type::String)
            .about("Gives a string, which is taken to start with the prefix.")
            .body(prefix),
        define("assumeequal", [subject("actual").marked(), any("expected").nullable().marked()], Type::Dynamic)
            .about("Gives the second value, which the first is taken to equal.")
            .body(equal),
    ];
    for (ty, [between, least, most]) in [
        (Type::list(Type::Dynamic), ["assumelistlength", "assumelistlengthmin", "assumelistlengthmax"]),
        (Type::set(Type::Dynamic), ["assumesetlength", "assumesetlengthmin", "assumesetlengthmax"]),
        (Type::map(Type::Dynamic), ["assumemaplength", "assumemaplengthmin", "assumemaplengthmax"]),
    ] {
        let collection = || Parameter::new("collection", ty.clone()).nullable().unknown();
        all.extend([
            define(between, [collection(), number("min"), number("max")], ty.clone())
                .about("Gives a collection, whose length is taken to lie between two numbers.")
                .body(|call| length(call, Some(1), Some(2))),
            define(least, [collection(), number("min")], ty.clone())
                .about("Gives a collection, whose length is taken to be at least a number.")
                .body(|call| length(call, Some(1), None)),
            define(most, [collection(), number("max")], ty.clone())
                .about("Gives a collection, whose length is taken to be at most a number.")
                .body(|call| length(call, None, Some(1))),
        ]);
    }
    all.into_iter().map(|function| function.unrefined().of_opentofu()).collect()
}

fn assume(holds: bool, value: impl FnOnce() -> Value) -> Outcome {
    holds.then(value).ok_or_else(|| Error::argument(0, "the assumption does not hold for this value"))
}

fn not_null(call: &Call<'_>) -> Outcome {
    if call[0].is_unknown() && call[0].ty().is_dynamic() {
        return Err(Error::argument(0, "its type must be known, so convert it first, as with tostring"));
    }
    assume(!call[0].is_null(), || call[0].clone().refine_not_null())
}

fn prefix(call: &Call<'_>) -> Outcome {
    let (wanted, so_far) = (call.text(1), &call[0].refinements().prefix);
    let holds = match call[0].as_str() {
        Some(text) => text.starts_with(wanted),
        None => so_far.starts_with(wanted) || wanted.starts_with(so_far),
    };
    assume(holds, || call[0].clone().refine_prefix(wanted))
}

fn equal(call: &Call<'_>) -> Outcome {
    let expected = call[1].unmarked_deep();
    if !expected.is_wholly_known() {
        return Ok(call[1].clone());
    }
    let actual = cty::convert(&call[0].unmarked_deep(), expected.ty());
    assume(actual.is_ok_and(|actual| !actual.equals(&expected).is_false()), || call[1].clone())
}

/// The limits are given by their positions among the arguments.
fn length(call: &Call<'_>, least: Option<usize>, most: Option<usize>) -> Outcome {
    let limit = |index: usize| {
        let limit = call.number(index).to_i64().and_then(|limit| usize::try_from(limit).ok());
        limit.ok_or_else(|| Error::argument(index, "a length is a whole number that is not negative"))
    };
    let (least, most) = (least.map_or(Ok(0), limit)?, most.map(limit).transpose()?);
    let (shortest, longest) = call[0].length_range();
    let overlaps = most.is_none_or(|most| shortest.max(least) <= most) && longest.is_none_or(|it| least <= it);
    assume(call[0].is_null() || overlaps, || call[0].clone().refine_length(least, most))
}
