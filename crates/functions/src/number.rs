//! Functions on numbers.

use std::cmp::Ordering;

use cty::{Number, Type, Value};
use dashu_int::UBig;

use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{any, number};
use crate::{Error, float};

/// No number in range has more digits than this, in any base.
const MAX_DIGITS: usize = 1 << 16;

pub(crate) fn functions() -> Vec<Function> {
    let unary = |name| define(name, [number("num")], Type::Number);
    let extreme = |name| define(name, [], Type::Number).variadic(number("numbers"));
    vec![
        define("abs", [number("num").marked()], Type::Number)
            .about("Gives a number without its sign.")
            .body(|call| Ok(Value::number(call.number(0).abs()).with_marks(&call.marks()))),
        unary("ceil").about("Rounds a number up to a whole one.").body(|call| Ok(call.number(0).ceil().into())),
        unary("floor").about("Rounds a number down to a whole one.").body(|call| Ok(call.number(0).floor().into())),
        unary("signum")
            .about("Gives -1, 0 or 1 for a negative, zero or positive whole number.")
            .body(|call| Ok(call.integer(0)?.signum().into())),
        extreme("max").about("Gives the greatest of the numbers.").body(|call| pick(call, Ordering::Greater)),
        extreme("min").about("Gives the least of the numbers.").body(|call| pick(call, Ordering::Less)),
        define("log", [number("num"), number("base")], Type::Number)
            .about("Gives the logarithm of a number in a base.")
            .body(|call| in_double_precision(call, |number, base| float::log(number) / float::log(base))),
        define("pow", [number("num"), number("power")], Type::Number)
            .about("Raises a number to a power.")
            .body(|call| in_double_precision(call, float::pow)),
        define("parseint", [any("number"), number("base")], Type::Dynamic)
            .about("Reads a whole number written in a base from 2 to 62.")
            .predict(parseint_type)
            .body(parseint),
        define("sum", [any("list")], Type::Dynamic)
            .about("Adds up the numbers of a list or set.")
            .predict(|_| Ok(Type::Number))
            .body(sum),
    ]
}

fn pick(call: &Call<'_>, better: Ordering) -> Outcome {
    let numbers = call.iter().filter_map(Value::as_number);
    let best = numbers.reduce(|best, next| if next.compare(best) == better { next } else { best });
    Ok(best.ok_or_else(|| Error::new("at least one number is required"))?.clone().into())
}

fn in_double_precision(call: &Call<'_>, operation: fn(f64, f64) -> f64) -> Outcome {
    let [a, b] = [call.number(0), call.number(1)];
    if [a, b].iter().any(|number| number.to_f64().is_infinite() && !number.is_infinite()) {
        return Err(Error::new("the arguments must lie within the range of a 64-bit float"));
    }
    let result = Number::from_f64(operation(a.to_f64(), b.to_f64()));
    Ok(result.ok_or_else(|| Error::new("the result is not a real number"))?.into())
}

fn parseint_type(call: &Call<'_>) -> Result<Type, Error> {
    if *call[0].ty() == Type::String { Ok(Type::Number) } else { Err(call.wrong_type(0, "a string").blame(0)) }
}

fn parseint(call: &Call<'_>) -> Outcome {
    parseint_type(call)?;
    let base = call.number(1).to_u64().filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| Error::argument(1, "the base must be a whole number from 2 to 62"))? as u32;
    let text = call.text(0);
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let append = |total: UBig, digit: char| {
        // Above base 36, capital letters are further digits.
        let value = digit.to_digit(36)? + if base > 36 && digit.is_ascii_uppercase() { 26 } else { 0 };
        (value < base).then(|| total * base + value)
    };
    let magnitude = (1..=MAX_DIGITS).contains(&digits.len()).then(|| digits.chars().try_fold(UBig::ZERO, append));
    let number = magnitude.flatten().and_then(|magnitude| Number::parse(&magnitude.to_string()));
    let number = number.ok_or_else(|| {
        Error::argument(0, format!("{} is not a whole number in the given base", cty::text::quote(text)))
    })?;
    Ok(if text.starts_with('-') && !number.is_zero() { number.negate() } else { number }.into())
}

fn sum(call: &Call<'_>) -> Outcome {
    let invalid = || Error::argument(0, "a list, set or tuple of at least one number is required");
    if call[0].elements().is_empty() {
        return Err(invalid());
    }
    if !call[0].is_wholly_known() {
        return call.unknown(Type::Number);
    }
    let mut total: Option<Number> = None;
    for item in call[0].elements() {
        let item = cty::convert(item, &Type::Number).map_err(|_| invalid())?;
        let item = item.as_number().ok_or_else(invalid)?;
        let next = total.map_or(Some(item.clone()), |total| total.checked_add(item));
        total = Some(next.ok_or_else(|| Error::new("the sum is out of range, or not a number"))?);
    }
    total.map(Value::number).ok_or_else(invalid)
}
