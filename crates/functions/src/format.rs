//! `format` and `formatlist`.

use cty::{Number, Type, Value, View, json, text};
use dashu_int::Sign;

use crate::call::{Call, Outcome};
use crate::collection::has_known_length;
use crate::function::{Function, define};
use crate::scan::Scan;
use crate::signature::{any, string};
use crate::{Error, limits};

const MAX_WIDTH: usize = 1_000_000;

pub(crate) fn functions() -> Vec<Function> {
    let formatter =
        |name, ty| define(name, [string("format")], ty).variadic(any("args").nullable().unknown().untyped());
    vec![
        formatter("format", Type::String).about("Writes values into a string, as printf does.").body(format),
        formatter("formatlist", Type::list(Type::String))
            .about("Formats once for each element of the list arguments.")
            .body(format_list),
    ]
}

fn format(call: &Call<'_>) -> Outcome {
    if call.iter().all(Value::is_wholly_known) {
        return render(call.text(0), &call[1..]);
    }
    Ok(Value::unknown(Type::String).refine_prefix(call.text(0).split_once('%').map_or("", |(prefix, _)| prefix)))
}

fn format_list(call: &Call<'_>) -> Outcome {
    let is_iterated = |argument: &Value| argument.ty().is_sequence() && !argument.is_null();
    let (mut count, mut is_open) = (None, false);
    for (index, argument) in call.iter().enumerate().skip(1) {
        let is_uncounted = !has_known_length(argument) && (is_iterated(argument) || argument.ty().is_dynamic());
        is_open |= is_uncounted;
        if is_iterated(argument) && (!is_uncounted || argument.ty().is_tuple()) {
            let length = argument.length_range().0;
            if *count.get_or_insert(length) != length {
                return Err(Error::argument(index, "all lists must have the same length"));
            }
        }
    }
    if is_open && count != Some(0) {
        return call.unknown(Type::list(Type::String));
    }
    let line = |position: usize| {
        let pick = |argument: &Value| argument.elements().get(position).unwrap_or(argument).clone();
        let values: Vec<Value> = call[1..].iter().map(pick).collect();
        if values.iter().all(Value::is_wholly_known) {
            render(call.text(0), &values)
        } else {
            Ok(Value::unknown_not_null(Type::String))
        }
    };
    Ok(Value::list(Type::String, limits::collect((0..count.unwrap_or(1)).map(line))?))
}

fn render(template: &str, values: &[Value]) -> Outcome {
    let mut out = String::with_capacity(template.len() + 16 * values.len());
    let (mut rest, mut next, mut used) = (template, 0, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        out.push_str(literal);
        rest = after;
        if rest.take("%") {
            out.push('%');
            continue;
        }
        let offset = template.len() - rest.len() - 1;
        let fail = |reason: &str| Error::new(format!("the verb at offset {offset} {reason}"));
        let verb = Verb::parse(&mut rest).ok_or_else(|| fail("is malformed; write %% for a percent sign"))?;
        if verb.width.max(verb.precision.unwrap_or(0)) > MAX_WIDTH {
            return Err(fail(&format!("exceeds the limit of {MAX_WIDTH} on width and precision")));
        }
        let index = verb.index.unwrap_or(next);
        let value = values.get(index).ok_or_else(|| fail("has no argument"))?;
        if value.is_container() {
            limits::check_bytes(out.len() + value.size().text())?;
        }
        verb.write(&mut out, value).map_err(|error| fail(&format!("cannot be applied: {error}")))?;
        limits::check_bytes(out.len())?;
        next = index + 1;
        used = used.max(next);
    }
    if used < values.len() {
        return Err(Error::argument(used + 1, "no verb of the format uses this argument"));
    }
    out.push_str(rest);
    Ok(out.into())
}

/// `%`, flags, width, `.precision`, `[index]` and a letter.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    index: Option<usize>,
    letter: char,
}

fn take_number(rest: &mut &str) -> usize {
    let digits = rest.take_digits();
    digits.parse().unwrap_or(if digits.is_empty() { 0 } else { usize::MAX })
}

impl<'a> Verb<'a> {
    fn parse(rest: &mut &'a str) -> Option<Verb<'a>> {
        let flags = rest.take_while(|character| "0#-+ ".contains(character));
        let width = take_number(rest);
        let precision = rest.take(".").then(|| take_number(rest));
        let mut index = None;
        if rest.take("[") {
            let has_zero = rest.starts_with('0');
            index = Some(take_number(rest).checked_sub(1).filter(|_| !has_zero && rest.take("]"))?);
        }
        let letter = rest.take_if(|letter| letter.is_ascii_alphabetic())?;
        Some(Verb { flags, width, precision, index, letter })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn write(&self, out: &mut String, value: &Value) -> Result<(), cty::Error> {
        match (self.letter, value.view()) {
            ('v', View::String(text)) if !self.has('#') => self.write_text(out, text),
            ('v', View::Number(number)) if !self.has('#') => self.write_text(out, &number.to_general(None)),
            ('v', _) => self.write_text(out, &json::encode_plain(value)?),
            (_, View::Null) => return Err(cty::Error::new("its argument is null")),
            ('t', _) => out.push_str(if cty::convert(value, &Type::Bool)?.is_true() { "true" } else { "false" }),
            ('s' | 'q', _) => {
                self.write_string(out, cty::convert(value, &Type::String)?.as_str().unwrap_or_default())?
            }
            ('b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G', _) => {
                match (self.letter, cty::convert(value, &Type::Number)?.as_number()) {
                    ('e' | 'E' | 'f' | 'g' | 'G', Some(number)) => self.write_float(out, number),
                    (_, number) => self.write_integer(out, number)?,
                }
            }
            _ => return Err(cty::Error::new("there is no such verb")),
        }
        Ok(())
    }

    fn write_string(&self, out: &mut String, whole: &str) -> Result<(), cty::Error> {
        let kept = match self.precision {
            Some(count @ 1..) => &whole[..text::graphemes(whole).take(count).map(str::len).sum()],
            _ => whole,
        };
        if self.letter == 'q' {
            self.write_text(out, &json::encode_plain(&kept.into())?)
        } else {
            self.write_text(out, kept)
        }
        Ok(())
    }

    fn write_text(&self, out: &mut String, text: &str) {
        let missing = if self.width == 0 { 0 } else { self.width.saturating_sub(text::length(text)) };
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        out.extend(if self.has('-') { [text, &padding] } else { [&padding, text] });
    }

    fn write_integer(&self, out: &mut String, number: Option<&Number>) -> Result<(), cty::Error> {
        let integer =
            number.and_then(Number::to_integer).ok_or_else(|| cty::Error::new("a whole number is required"))?;
        let (sign, magnitude) = integer.into_parts();
        let (prefix, digits) = match self.letter {
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        if self.precision != Some(0) || !magnitude.is_zero() {
            let lead = [self.sign(sign == Sign::Negative), if self.has('#') { prefix } else { "" }].concat();
            let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
            self.write_number(out, &lead, &(zeros + &digits), self.precision.is_none() && !self.has('-'));
        }
        Ok(())
    }

    fn write_float(&self, out: &mut String, number: &Number) {
        let mut text = match self.letter {
            'e' | 'E' => number.to_scientific(self.precision.unwrap_or(6)),
            'f' => number.to_fixed(self.precision.unwrap_or(6)),
            _ => number.to_general(self.precision),
        };
        if self.letter.is_ascii_uppercase() {
            text = text.replace('e', "E");
        }
        let sign = match text.starts_with('+') {
            true if self.has(' ') => " ",
            true => "+",
            false => self.sign(text.starts_with('-')),
        };
        self.write_number(out, sign, text.trim_start_matches(['+', '-']), !number.is_infinite());
    }

    fn sign(&self, negative: bool) -> &'static str {
        if negative { "-" } else { ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("") }
    }

    fn write_number(&self, out: &mut String, lead: &str, digits: &str, may_pad_with_zeros: bool) {
        let missing = self.width.saturating_sub(lead.len() + digits.len());
        if self.has('0') && may_pad_with_zeros {
            out.extend([lead, &"0".repeat(missing), digits]);
        } else if self.has('-') {
            out.extend([lead, digits, &" ".repeat(missing)]);
        } else {
            out.extend([&" ".repeat(missing), lead, digits]);
        }
    }
}
