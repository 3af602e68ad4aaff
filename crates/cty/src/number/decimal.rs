//! Numbers as decimal text.

use std::fmt;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::float::Float;
use super::{FULL_PRECISION, MAX_MAGNITUDE, Number, Repr};

/// The digits of `0.digits * 10^point`, in ASCII, with no zero at either end.
struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    fn exact(mantissa: &UBig, exponent: i64) -> Decimal {
        let distance = exponent.unsigned_abs() as usize;
        let whole = if exponent >= 0 { mantissa << distance } else { mantissa * UBig::from(5u8).pow(distance) };
        let digits = if whole.is_zero() { Vec::new() } else { whole.to_string().into_bytes() };
        let mut decimal = Decimal { point: digits.len() as i64 + exponent.min(0), digits };
        decimal.truncate(usize::MAX);
        decimal
    }

    /// The fewest digits that lie within half a unit in the last place of the float.
    fn shortest(float: &Float) -> Decimal {
        let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
        if decimal.digits.is_empty() {
            return decimal;
        }
        let shift = (float.precision as usize + 1).saturating_sub(float.mantissa.bit_len());
        let (halves, exponent) = (&float.mantissa << shift, float.exponent - shift as i64);
        let lower = Decimal::exact(&(&halves - UBig::ONE), exponent);
        let upper = Decimal::exact(&(&halves + UBig::ONE), exponent);
        // A tie reads back as this float only if its mantissa is even.
        let ties_count = !halves.bit(1);
        for count in 1..=decimal.digits.len() {
            let [low, middle, high] = [&lower, &decimal, &upper].map(|bound| bound.digit(count as i64 - 1));
            let down = low != middle || (ties_count && count == lower.digits.len());
            let up = high != middle && (ties_count || middle + 1 < high || count < upper.digits.len());
            match (down, up) {
                (true, true) => decimal.round(count as i64),
                (true, false) => decimal.truncate(count),
                (false, true) => decimal.round_up(count),
                (false, false) => continue,
            }
            break;
        }
        decimal
    }

    fn digit(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).copied().unwrap_or(b'0')
    }

    fn truncate(&mut self, count: usize) {
        self.digits.truncate(count);
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
    }

    fn round_up(&mut self, count: usize) {
        self.digits.truncate(count);
        while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
        match self.digits.last_mut() {
            Some(last) => *last += 1,
            None => *self = Decimal { digits: vec![b'1'], point: self.point + 1 },
        }
    }

    /// Keeps `count` digits, rounding half to even.
    fn round(&mut self, count: i64) {
        let Ok(kept) = usize::try_from(count) else { return };
        let is_tie = self.digit(count) == b'5' && kept + 1 == self.digits.len();
        let up = if is_tie { self.digit(count - 1) % 2 == 1 } else { self.digit(count) >= b'5' };
        if up { self.round_up(kept) } else { self.truncate(kept) }
    }

    fn span(&self, range: std::ops::Range<i64>) -> String {
        range.map(|index| char::from(self.digit(index))).collect()
    }

    /// With `places` digits after the point, or as many as there are.
    fn fixed(&self, places: Option<usize>) -> String {
        let end = places.map_or(self.digits.len() as i64, |places| self.point + places as i64);
        let whole = if self.point > 0 { self.span(0..self.point) } else { "0".to_owned() };
        if end > self.point { format!("{whole}.{}", self.span(self.point..end)) } else { whole }
    }

    fn scientific(&self, places: usize) -> String {
        let exponent = if self.digits.is_empty() { 0 } else { self.point - 1 };
        let point = if places > 0 { "." } else { "" };
        format!("{}{point}{}e{exponent:+03}", self.span(0..1), self.span(1..places as i64 + 1))
    }
}

impl Number {
    /// Reads a literal or a numeric string at 512 bits: `12`, `-1.5e3`, `Inf`. `None` if malformed or out of range.
    pub fn parse(text: &str) -> Option<Number> {
        let negative = text.starts_with('-');
        match text.parse::<i64>() {
            Ok(value) if value != 0 || !negative => return Some(Number(Repr::Small(value, FULL_PRECISION))),
            _ => {}
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Some(Number(Repr::Infinite { negative }));
        }
        let (digits, suffix) = unsigned.split_at(unsigned.find(['e', 'E', 'p', 'P']).unwrap_or(unsigned.len()));
        let written = if suffix.is_empty() { 0 } else { i64::from(suffix[1..].parse::<i32>().ok()?) };
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let digits = [whole, fraction].concat();
        if digits.len() as i64 > MAX_MAGNITUDE || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mantissa: UBig = digits.parse().ok()?;
        let twos = written - fraction.len() as i64;
        let fives = if suffix.starts_with(['p', 'P']) { twos - written } else { twos };
        if mantissa.is_zero() {
            return Some(Float::rounded(negative, mantissa, 0, FULL_PRECISION).into());
        }
        if fives.abs() > MAX_MAGNITUDE {
            return None;
        }
        let power = UBig::from(5u8).pow(fives.unsigned_abs() as usize);
        let float = if fives >= 0 {
            Float::rounded(negative, mantissa * power, twos, FULL_PRECISION)
        } else {
            Float::ratio(negative, &mantissa, &power, twos, FULL_PRECISION)
        };
        super::bounded(float)
    }

    fn to_text(&self, write: impl FnOnce(&Float) -> String) -> String {
        match self.to_float() {
            Some(float) if float.negative => format!("-{}", write(&float)),
            Some(float) => write(&float),
            None => if self.is_negative() { "-Inf" } else { "+Inf" }.to_owned(),
        }
    }

    /// Go's `%f`, with that many digits after the point.
    pub fn to_fixed(&self, places: usize) -> String {
        self.to_text(|float| {
            let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
            decimal.round(decimal.point + places as i64);
            decimal.fixed(Some(places))
        })
    }

    /// Go's `%e`, with that many digits after the point.
    pub fn to_scientific(&self, places: usize) -> String {
        self.to_text(|float| {
            let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
            decimal.round(places as i64 + 1);
            decimal.scientific(places)
        })
    }

    /// Go's `%g`, with that many significant digits or the fewest that identify the number.
    pub fn to_general(&self, digits: Option<usize>) -> String {
        let digits = digits.map(|digits| digits.max(1) as i64);
        if let Repr::Small(value, _) = self.0
            && i64::from(value.unsigned_abs().checked_ilog10().unwrap_or(0)) < digits.unwrap_or(6).min(15)
        {
            return value.to_string();
        }
        self.to_text(|float| {
            let decimal = digits.map_or_else(
                || Decimal::shortest(float),
                |digits| {
                    let mut decimal = Decimal::exact(&float.mantissa, float.exponent);
                    decimal.round(digits);
                    decimal
                },
            );
            if (-4..digits.unwrap_or(6)).contains(&(decimal.point - 1)) {
                decimal.fixed(None)
            } else {
                decimal.scientific(decimal.digits.len().saturating_sub(1))
            }
        })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Small(value, precision) if super::fits(value, precision) => value.fmt(f),
            _ => f.write_str(&self.to_text(|float| Decimal::shortest(float).fixed(None))),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
