//! Numbers: binary floating point of up to 512 bits, with a fast path for whole numbers.

/// A number, never NaN. `Display` writes it as Terraform does: the shortest digits that identify it, with no exponent.
///
/// `==` is the language's. Integers convert with `From`, and get 64 bits of precision as in Terraform.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(i64);

#[allow(unused_variables, clippy::should_implement_trait)]
impl Number {
    /// Reads a literal or a numeric string at 512 bits: `12`, `-1.5e3`, `Inf`. `None` if malformed or out of range.
    pub fn parse(text: &str) -> Option<Number> {
        todo!()
    }
    /// The number at 53 bits; `None` for NaN.
    pub fn from_f64(value: f64) -> Option<Number> {
        todo!()
    }
    pub fn to_i64(&self) -> Option<i64> {
        todo!()
    }
    pub fn to_u64(&self) -> Option<u64> {
        todo!()
    }
    pub fn to_usize(&self) -> Option<usize> {
        todo!()
    }
    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        todo!()
    }
    pub fn is_integer(&self) -> bool {
        todo!()
    }
    pub fn is_infinite(&self) -> bool {
        todo!()
    }
    pub fn is_zero(&self) -> bool {
        todo!()
    }
    /// Whether the number is below zero.
    pub fn is_negative(&self) -> bool {
        todo!()
    }
    /// The exact order, for `<` and `>`. The language's `<=` is "less, or `==`".
    pub fn compare(&self, other: &Number) -> std::cmp::Ordering {
        todo!()
    }
    /// `None`, here and below, when the result is not a number: `Inf - Inf`, `0 * Inf`, `0 / 0`, `Inf / Inf`.
    pub fn checked_add(&self, other: &Number) -> Option<Number> {
        todo!()
    }
    pub fn checked_sub(&self, other: &Number) -> Option<Number> {
        todo!()
    }
    pub fn checked_mul(&self, other: &Number) -> Option<Number> {
        todo!()
    }
    /// `1 / 0` is `+Inf`.
    pub fn checked_div(&self, other: &Number) -> Option<Number> {
        todo!()
    }
    /// The language's `%`; `x % 0` is `x`.
    pub fn checked_rem(&self, other: &Number) -> Option<Number> {
        todo!()
    }
    pub fn negate(&self) -> Number {
        todo!()
    }
    /// Go's `%g` with that many significant digits, or the shortest.
    pub fn to_general(&self, digits: Option<usize>) -> String {
        todo!()
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
macro_rules! from { ($($t:ty),*) => {$(impl From<$t> for Number { fn from(n: $t) -> Number { Number(n as i64) } })*} }
from!(i32, i64, u32, u64, usize);
