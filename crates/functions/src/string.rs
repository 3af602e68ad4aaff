//! Functions on strings.

use cty::{Type, Value, text};

use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{list, number, string};
use crate::{Error, limits};

pub(crate) fn functions() -> Vec<Function> {
    let unary = |name| define(name, [string("str")], Type::String);
    let binary = |name, second, ty| define(name, [string("str"), string(second)], ty);
    vec![
        unary("chomp")
            .about("Removes the line breaks at the end of a string.")
            .body(|call| Ok(call.text(0).trim_end_matches(['\r', '\n']).into())),
        unary("lower").about("Puts a string in lower case.").body(|call| Ok(map_characters(call, lower))),
        unary("upper").about("Puts a string in upper case.").body(|call| Ok(map_characters(call, upper))),
        unary("title").about("Capitalises the first letter of each word.").body(title),
        unary("strrev")
            .about("Puts the characters of a string in the opposite order.")
            .body(|call| Ok(text::graphemes(call.text(0)).rev().collect::<String>().into())),
        unary("trimspace")
            .about("Removes white space from both ends of a string.")
            .body(|call| Ok(call.text(0).trim().into())),
        binary("trim", "cutset", Type::String)
            .about("Removes the given characters from both ends of a string.")
            .body(|call| Ok(call.text(0).trim_matches(|character| call.text(1).contains(character)).into())),
        binary("trimprefix", "prefix", Type::String)
            .about("Removes a prefix from a string, if it is there.")
            .body(|call| Ok(call.text(0).strip_prefix(call.text(1)).unwrap_or(call.text(0)).into())),
        binary("trimsuffix", "suffix", Type::String)
            .about("Removes a suffix from a string, if it is there.")
            .body(|call| Ok(call.text(0).strip_suffix(call.text(1)).unwrap_or(call.text(0)).into())),
        define("startswith", [string("str").unknown(), string("prefix")], Type::Bool)
            .about("Tells whether a string starts with another.")
            .body(starts_with),
        binary("endswith", "suffix", Type::Bool)
            .about("Tells whether a string ends with another.")
            .body(|call| Ok(call.text(0).ends_with(call.text(1)).into())),
        binary("strcontains", "substr", Type::Bool)
            .about("Tells whether a string contains another.")
            .unrefined()
            .body(|call| Ok(call.text(0).contains(call.text(1)).into())),
        define("indent", [number("spaces"), string("str")], Type::String)
            .about("Puts spaces before every line but the first.")
            .body(indent),
        define("join", [string("separator")], Type::String)
            .variadic(list("lists", Type::String))
            .about("Joins strings with a separator between them.")
            .body(join),
        define("split", [string("separator"), string("str")], Type::list(Type::String))
            .about("Cuts a string at each separator.")
            .body(split),
        define("substr", [string("str"), number("offset"), number("length")], Type::String)
            .about("Takes some characters of a string, by offset and length.")
            .body(substring),
    ]
}

fn map_characters(call: &Call<'_>, change: impl FnMut(char) -> char) -> Value {
    call.text(0).chars().map(change).collect::<String>().into()
}

/// Unicode's simple case mapping, which, unlike the standard library's, never changes the length.
fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn upper(character: char) -> char {
    let mut full = character.to_uppercase();
    let simple = match character {
        _ if full.len() == 1 => full.next(),
        '\u{1f80}'..='\u{1faf}' => char::from_u32(u32::from(character) | 8),
        '\u{1fb3}' | '\u{1fc3}' | '\u{1ff3}' => char::from_u32(u32::from(character) + 9),
        _ => None,
    };
    simple.unwrap_or(character)
}

fn title_case(character: char) -> char {
    match character {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals but no title case.
        '\u{10d0}'..='\u{10ff}' => character,
        _ => upper(character),
    }
}

fn title(call: &Call<'_>) -> Outcome {
    let mut previous = ' ';
    Ok(map_characters(call, |character| {
        let starts_word =
            if previous.is_ascii() { !previous.is_alphanumeric() && previous != '_' } else { previous.is_whitespace() };
        previous = character;
        if starts_word { title_case(character) } else { character }
    }))
}

fn starts_with(call: &Call<'_>) -> Outcome {
    let (start, prefix) = (call[0].as_str().unwrap_or(&call[0].refinements().prefix), call.text(1));
    if call[0].is_known() || start.len() >= prefix.len() {
        Ok(start.starts_with(prefix).into())
    } else {
        call.unknown(Type::Bool)
    }
}

fn indent(call: &Call<'_>) -> Outcome {
    let spaces =
        usize::try_from(call.integer(0)?).map_err(|_| Error::new("the number of spaces must not be negative"))?;
    limits::check_bytes(spaces.saturating_mul(call.text(1).split('\n').count()))?;
    Ok(call.text(1).replace('\n', &format!("\n{}", " ".repeat(spaces))).into())
}

fn join(call: &Call<'_>) -> Outcome {
    if call.len() < 2 {
        return Err(Error::new("at least one list is required"));
    }
    if !call.iter().all(Value::is_wholly_known) {
        return call.unknown(Type::String);
    }
    let mut parts = Vec::with_capacity(call[1].len());
    for (index, list) in call.iter().enumerate().skip(1) {
        for (position, item) in list.elements().iter().enumerate() {
            parts.push(item.as_str().ok_or_else(|| Error::argument(index, format!("element {position} is null")))?);
        }
    }
    limits::check_bytes(parts.iter().map(|part| part.len() + call.text(0).len()).sum())?;
    Ok(parts.join(call.text(0)).into())
}

fn split(call: &Call<'_>) -> Outcome {
    let (separator, text) = (call.text(0), call.text(1));
    let parts = text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty());
    limits::check_elements(parts.clone().count())?;
    Ok(Value::string_list(parts))
}

fn substring(call: &Call<'_>) -> Outcome {
    let (whole, offset, length) = (call.text(0), call.integer(1)?, call.integer(2)?);
    let distance = offset.unsigned_abs() as usize;
    let start = if offset < 0 { text::length(whole).saturating_sub(distance) } else { distance };
    // In Terraform a length of zero after a negative offset takes all the rest.
    let count = if length < 0 || (length == 0 && offset < 0) { usize::MAX } else { length as usize };
    if whole.is_ascii() && !whole.contains('\r') {
        return Ok(whole[start.min(whole.len())..start.saturating_add(count).min(whole.len())].into());
    }
    Ok(text::graphemes(whole).skip(start).take(count).collect::<String>().into())
}
