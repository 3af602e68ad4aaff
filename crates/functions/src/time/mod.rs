//! Functions on dates and times.

mod parse;

use std::time::SystemTime;

use chrono::{DateTime, Datelike, Timelike, Utc};
use cty::text::quote;
use cty::{Type, Value};
pub use parse::duration as parse_duration;
pub(crate) use parse::{Dialect, Timestamp};

use crate::Error;
use crate::call::{Call, Outcome};
use crate::function::{Function, Purity, define};
use crate::signature::string;

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

pub(crate) fn functions() -> Vec<Function> {
    let clock = |name| define(name, [], Type::String).purity(Purity::Impure);
    vec![
        define("formatdate", [string("format"), string("time")], Type::String)
            .about("Writes an RFC 3339 timestamp in another format.")
            .body(format_date),
        define("timeadd", [string("timestamp"), string("duration")], Type::String)
            .about("Adds a duration such as 1h30m to a timestamp.")
            .unrefined()
            .body(add),
        define("timecmp", [string("timestamp_a"), string("timestamp_b")], Type::Number)
            .about("Gives -1, 0 or 1 as the first timestamp is before, at or after the second.")
            .body(compare),
        clock("timestamp")
            .about("Gives the present time, which is unknown until apply.")
            .body(|call| Ok(time_value((!call.context.impure_unknown).then(SystemTime::now)))),
        clock("plantimestamp")
            .about("Gives the time at which the plan was made.")
            .body(|call| Ok(time_value(call.context.plan_timestamp))),
    ]
}

fn time_value(time: Option<SystemTime>) -> Value {
    time.map_or(Value::unknown(Type::String), |time| {
        Timestamp { local: DateTime::<Utc>::from(time).naive_utc(), offset_minutes: 0 }.to_rfc3339().into()
    })
}

fn timestamp(call: &Call<'_>, index: usize, dialect: Dialect) -> Result<Timestamp, Error> {
    Timestamp::parse(call.text(index), dialect).ok_or_else(|| {
        Error::argument(
            index,
            format!("{} is not an RFC 3339 timestamp, such as 2030-01-31T12:00:00Z", quote(call.text(index))),
        )
    })
}

fn add(call: &Call<'_>) -> Outcome {
    let start = timestamp(call, 0, Dialect::Strict).map_err(|error| Error::new(error.message))?;
    let local = parse::duration(call.text(1)).and_then(|duration| start.local.checked_add_signed(duration));
    let local = local.ok_or_else(|| {
        Error::new(format!("{} is not a duration of under 292 years, in ns, us, ms, s, m and h", quote(call.text(1))))
    })?;
    Ok(Timestamp { local, ..start }.to_rfc3339().into())
}

fn compare(call: &Call<'_>) -> Outcome {
    let (a, b) = (timestamp(call, 0, Dialect::Lenient)?, timestamp(call, 1, Dialect::Lenient)?);
    let zones_apart = chrono::TimeDelta::minutes((a.offset_minutes - b.offset_minutes).into());
    Ok(((a.local - b.local).cmp(&zones_apart) as i32).into())
}

fn format_date(call: &Call<'_>) -> Outcome {
    let time = timestamp(call, 1, Dialect::Strict)?;
    let (mut out, mut characters) = (String::new(), call.text(0).chars().peekable());
    let mut quoted = false;
    while let Some(character) = characters.next() {
        match character {
            '\'' if characters.next_if_eq(&'\'').is_some() => out.push('\''),
            '\'' => quoted = !quoted,
            _ if quoted || !character.is_ascii_alphabetic() => out.push(character),
            _ => {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                out += &field(&time, character, count).ok_or_else(|| {
                    let verb = quote(&character.to_string().repeat(count));
                    Error::argument(0, format!("{verb} is not a date verb; put literal letters in single quotes"))
                })?;
            }
        }
    }
    if quoted { Err(Error::argument(0, "a single quote is not closed")) } else { Ok(out.into()) }
}

fn field(time: &Timestamp, letter: char, count: usize) -> Option<String> {
    let local = &time.local;
    let digits = |value: u32| format!("{value:0count$}");
    let name = |name: &str| name[..if count == 3 { 3 } else { name.len() }].to_owned();
    Some(match (letter, count) {
        ('Y', 2 | 4) => digits(local.year().unsigned_abs() % 10u32.pow(count as u32)),
        ('M', 1 | 2) => digits(local.month()),
        ('M', 3 | 4) => name(MONTHS[local.month0() as usize]),
        ('D', 1 | 2) => digits(local.day()),
        ('E', 3 | 4) => name(WEEKDAYS[local.weekday() as usize]),
        ('h', 1 | 2) => digits(local.hour()),
        ('H', 1 | 2) => digits(local.hour12().1),
        ('A', 2) => if local.hour12().0 { "PM" } else { "AM" }.to_owned(),
        ('a', 2) => if local.hour12().0 { "pm" } else { "am" }.to_owned(),
        ('m', 1 | 2) => digits(local.minute()),
        ('s', 1 | 2) => digits(local.second()),
        ('Z', 1) if time.offset_minutes == 0 => "Z".to_owned(),
        ('Z', 3) if time.offset_minutes == 0 => "UTC".to_owned(),
        ('Z', 3 | 4) => time.zone(""),
        ('Z', 1 | 5) => time.zone(":"),
        _ => return None,
    })
}
