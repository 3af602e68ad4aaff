//! Reading timestamps and durations.

use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta, Timelike};

use crate::scan::Scan;

/// The ways of writing a timestamp, from the narrowest to the widest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Dialect {
    /// RFC 3339 with capital letters.
    Strict,
    /// Also an hour of one digit, and a comma before the fraction.
    Lenient,
    /// Also any field of one digit, a date alone, and a time after a space without a zone.
    Yaml,
}

pub(crate) struct Timestamp {
    pub(super) local: NaiveDateTime,
    pub(super) offset_minutes: i32,
}

struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn one_of(&mut self, choices: &str) -> Option<char> {
        self.0.take_if(|next| choices.contains(next))
    }

    /// A number of `width` digits, or of one if it `may_be_short`; and then `separator`.
    fn field(&mut self, width: usize, may_be_short: bool, separator: &str) -> Option<u32> {
        let digits = self.0.take_digits();
        let fits = digits.len() == width || (may_be_short && digits.len() == 1);
        digits.parse().ok().filter(|_| fits && self.0.take(separator))
    }

    fn zone(&mut self, dialect: Dialect) -> Option<i32> {
        let sign = match self.one_of("Z+-")? {
            'Z' => return Some(0),
            sign => {
                if sign == '-' {
                    -1
                } else {
                    1
                }
            }
        };
        let (hours, minutes) = (self.field(2, false, ":")?, self.field(2, false, "")?);
        let slack = u32::from(dialect > Dialect::Strict);
        (hours < 24 + slack && minutes < 60 + slack).then_some(sign * (hours * 60 + minutes) as i32)
    }
}

impl Timestamp {
    pub(crate) fn parse(text: &str, dialect: Dialect) -> Option<Timestamp> {
        let (mut cursor, lenient, yaml) = (Cursor(text), dialect > Dialect::Strict, dialect == Dialect::Yaml);
        let year = cursor.field(4, false, "-")? as i32;
        let date = NaiveDate::from_ymd_opt(year, cursor.field(2, yaml, "-")?, cursor.field(2, yaml, "")?)?;
        if yaml && cursor.0.is_empty() {
            return Some(Timestamp { local: date.into(), offset_minutes: 0 });
        }
        let has_zone = cursor.one_of(if yaml { "Tt " } else { "T" })? != ' ';
        cursor.0.take_while(|next| next == ' ' && !has_zone);
        let (hour, minute, second) =
            (cursor.field(2, lenient, ":")?, cursor.field(2, yaml, ":")?, cursor.field(2, yaml, "")?);
        let nanoseconds = match cursor.one_of(if lenient { ".," } else { "." }) {
            Some(_) => {
                format!("{:0<9.9}", Some(cursor.0.take_digits()).filter(|digits| !digits.is_empty())?).parse().ok()?
            }
            None => 0,
        };
        let offset_minutes = if has_zone { cursor.zone(dialect)? } else { 0 };
        let local = date.and_hms_nano_opt(hour, minute, second, nanoseconds)?;
        cursor.0.is_empty().then_some(Timestamp { local, offset_minutes })
    }

    pub(super) fn zone(&self, separator: &str) -> String {
        let (sign, minutes) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.abs());
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }

    /// Fractions of a second are left out.
    pub(crate) fn to_rfc3339(&self) -> String {
        let (local, zone) = (&self.local, if self.offset_minutes == 0 { "Z".to_owned() } else { self.zone(":") });
        let (sign, year) = (if local.year() < 0 { "-" } else { "" }, local.year().abs());
        let date = format!("{sign}{year:04}-{:02}-{:02}", local.month(), local.day());
        format!("{date}T{:02}:{:02}:{:02}{zone}", local.hour(), local.minute(), local.second())
    }
}

/// Reads a duration such as `-1h30.5m`, which must fit in 64 bits of nanoseconds.
pub fn duration(text: &str) -> Option<TimeDelta> {
    let mut cursor = Cursor(text);
    let sign = if cursor.one_of("+-") == Some('-') { -1 } else { 1 };
    if cursor.0 == "0" {
        return Some(TimeDelta::zero());
    }
    let mut total = term(&mut cursor)?;
    while !cursor.0.is_empty() {
        total = total.checked_add(term(&mut cursor)?)?;
    }
    i64::try_from(sign * total).ok().map(TimeDelta::nanoseconds)
}

/// One number and its unit, in nanoseconds.
fn term(cursor: &mut Cursor<'_>) -> Option<i128> {
    let whole = cursor.0.take_digits();
    let fraction = cursor.one_of(".").map_or("", |_| cursor.0.take_digits());
    let unit: i128 = match cursor.0.take_while(|next| next != '.' && !next.is_ascii_digit()) {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let fraction = &fraction[..fraction.len().min(18)];
    let scaled: i128 = [whole, fraction].concat().parse().ok()?;
    Some(scaled.checked_mul(unit)? / 10i128.pow(fraction.len() as u32))
}
