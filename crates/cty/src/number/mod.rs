//! Numbers: binary floating point of up to 512 bits, with a fast path for whole numbers.
//!
//! Precision belongs to the value, and a result takes the larger of its operands'. It shows when a number is printed.

mod decimal;
mod float;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_int::ops::BitTest;
use dashu_int::{IBig, Sign, UBig};
use float::Float;

const FULL_PRECISION: u32 = 512;
const INTEGER_PRECISION: u32 = 64;
/// A number past `2^MAX_MAGNITUDE`, or below its inverse, is refused. This bounds the cost of printing.
const MAX_MAGNITUDE: i64 = 1 << 16;

/// A number, never NaN. `Display` writes it as Terraform does: the shortest digits that identify it, with no exponent.
///
/// `==` is the language's. Integers convert with `From`, and get 64 bits of precision as in Terraform.
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    /// Every whole number that fits, except minus zero; and its precision.
    Small(i64, u32),
    Finite(Arc<Float>),
    Infinite {
        negative: bool,
    },
}

/// Whether every whole number up to this size is exact at that precision.
fn fits(value: i64, precision: u32) -> bool {
    precision >= 64 || value.unsigned_abs() >> precision == 0
}

impl From<Float> for Number {
    fn from(float: Float) -> Number {
        let may_fit = float.exponent >= 0 && float.magnitude() <= 64 && !(float.negative && float.mantissa.is_zero());
        match may_fit.then(|| i64::try_from(float.scaled(0))) {
            Some(Ok(value)) => Number(Repr::Small(value, float.precision)),
            _ => Number(Repr::Finite(Arc::new(float))),
        }
    }
}

/// The number, unless it is out of range.
fn bounded(float: Float) -> Option<Number> {
    (float.magnitude().abs() <= MAX_MAGNITUDE).then(|| float.into())
}

impl From<IBig> for Number {
    /// The precision is whatever the integer needs, and at least 64 bits.
    fn from(integer: IBig) -> Number {
        let (sign, magnitude) = integer.into_parts();
        let precision = (magnitude.bit_len() as u32).max(INTEGER_PRECISION);
        Float::rounded(sign == Sign::Negative, magnitude, 0, precision).into()
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            fn from(value: $integer) -> Number {
                i64::try_from(i128::from(value))
                    .map_or_else(|_| IBig::from(value).into(), |value| Number(Repr::Small(value, INTEGER_PRECISION)))
            }
        }
    )*};
}

from_integers!(i32, i64, u32, u64);

impl From<usize> for Number {
    fn from(value: usize) -> Number {
        Number::from(value as u64)
    }
}

impl Number {
    /// The number at 53 bits; `None` for NaN.
    pub fn from_f64(value: f64) -> Option<Number> {
        let negative = value.is_sign_negative();
        let fraction = value.to_bits() & ((1 << 52) - 1);
        let (mantissa, exponent) = match (value.to_bits() >> 52 & 0x7ff) as i64 {
            0x7ff => return (fraction == 0).then_some(Number(Repr::Infinite { negative })),
            0 => (fraction, -1074),
            biased => (fraction | 1 << 52, biased - 1075),
        };
        Some(Float::rounded(negative, mantissa.into(), exponent, f64::MANTISSA_DIGITS).into())
    }

    fn to_float(&self) -> Option<Cow<'_, Float>> {
        match &self.0 {
            Repr::Small(value, precision) => {
                Some(Cow::Owned(Float::rounded(*value < 0, value.unsigned_abs().into(), 0, *precision)))
            }
            Repr::Finite(float) => Some(Cow::Borrowed(float)),
            Repr::Infinite { .. } => None,
        }
    }

    /// The number, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        if let Repr::Small(value, _) = self.0 { Some(value) } else { self.is_zero().then_some(0) }
    }

    pub fn to_u64(&self) -> Option<u64> {
        match self.to_i64() {
            Some(value) => value.try_into().ok(),
            None => self.to_integer()?.try_into().ok(),
        }
    }

    pub fn to_usize(&self) -> Option<usize> {
        self.to_u64()?.try_into().ok()
    }

    /// The number, if it is whole.
    pub fn to_integer(&self) -> Option<IBig> {
        self.to_float().filter(|float| float.exponent >= 0).map(|float| float.scaled(0))
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(value, _) => *value as f64,
            Repr::Finite(float) => float.to_f64(),
            Repr::Infinite { negative: true } => f64::NEG_INFINITY,
            Repr::Infinite { negative: false } => f64::INFINITY,
        }
    }

    /// A low estimate of the digits that `Display` writes.
    #[inline]
    pub(crate) fn least_digits(&self) -> usize {
        if let Repr::Finite(float) = &self.0 { float.magnitude().unsigned_abs() as usize * 3 / 10 } else { 0 }
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small(..) => true,
            Repr::Finite(float) => float.exponent >= 0,
            Repr::Infinite { .. } => false,
        }
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    pub fn is_zero(&self) -> bool {
        match &self.0 {
            Repr::Small(value, _) => *value == 0,
            Repr::Finite(float) => float.mantissa.is_zero(),
            Repr::Infinite { .. } => false,
        }
    }

    /// Whether the number is below zero.
    pub fn is_negative(&self) -> bool {
        self.has_minus_sign() && !self.is_zero()
    }

    fn has_minus_sign(&self) -> bool {
        match &self.0 {
            Repr::Small(value, _) => *value < 0,
            Repr::Finite(float) => float.negative,
            Repr::Infinite { negative } => *negative,
        }
    }

    /// The exact order, for `<` and `>`. The language's `<=` is "less, or `==`".
    pub fn compare(&self, other: &Number) -> Ordering {
        if let (Repr::Small(a, _), Repr::Small(b, _)) = (&self.0, &other.0) {
            return a.cmp(b);
        }
        let side = |number: &Number| i8::from(number.is_infinite()) * if number.is_negative() { -1 } else { 1 };
        match (self.to_float(), other.to_float()) {
            (Some(a), Some(b)) => a.compare(&b),
            _ => side(self).cmp(&side(other)),
        }
    }

    /// The fast path of an operation, if both operands and the result are small and the result is exact.
    fn small(&self, other: &Number, operation: impl FnOnce(i64, i64) -> Option<i64>) -> Option<Number> {
        let (&Repr::Small(a, left), &Repr::Small(b, right)) = (&self.0, &other.0) else { return None };
        let precision = left.max(right);
        operation(a, b).filter(|&value| fits(value, precision)).map(|value| Number(Repr::Small(value, precision)))
    }

    /// `None`, here and below, when the result is out of range or not a number: `Inf - Inf`, `0 * Inf`, `0 / 0`, `Inf / Inf`.
    pub fn checked_add(&self, other: &Number) -> Option<Number> {
        self.small(other, i64::checked_add).or_else(|| match (self.to_float(), other.to_float()) {
            (Some(a), Some(b)) => bounded(a.sum(&b, a.precision.max(b.precision))),
            (None, None) if self.is_negative() != other.is_negative() => None,
            (None, _) => Some(self.clone()),
            (_, None) => Some(other.clone()),
        })
    }

    pub fn checked_sub(&self, other: &Number) -> Option<Number> {
        self.small(other, i64::checked_sub).or_else(|| self.checked_add(&other.negate()))
    }

    pub fn checked_mul(&self, other: &Number) -> Option<Number> {
        // Zero times a negative number is minus zero.
        let exact = |a: i64, b: i64| a.checked_mul(b).filter(|&product| product != 0 || (a | b) >= 0);
        self.small(other, exact).or_else(|| match (self.to_float(), other.to_float()) {
            (Some(a), Some(b)) => {
                // Unlike other results, a product gains precision where it needs it.
                let product = a.product(&b, FULL_PRECISION);
                let precision = a.precision.max(b.precision).max(product.mantissa.bit_len() as u32);
                bounded(Float { precision, ..product })
            }
            _ if self.is_zero() || other.is_zero() => None,
            _ => Some(Number(Repr::Infinite { negative: self.is_negative() != other.is_negative() })),
        })
    }

    /// `1 / 0` is `+Inf`.
    pub fn checked_div(&self, other: &Number) -> Option<Number> {
        let exact = |a: i64, b: i64| (b > 0 && a % b == 0).then(|| a / b);
        let negative = self.has_minus_sign() != other.has_minus_sign();
        self.small(other, exact).or_else(|| match (self.to_float(), other.to_float()) {
            (Some(a), Some(b)) if !other.is_zero() => {
                let precision = a.precision.max(b.precision);
                bounded(Float::ratio(negative, &a.mantissa, &b.mantissa, a.exponent - b.exponent, precision))
            }
            (Some(a), None) => Some(Float::rounded(negative, UBig::ZERO, 0, a.precision).into()),
            (None, None) => None,
            _ if self.is_zero() => None,
            _ => Some(Number(Repr::Infinite { negative })),
        })
    }

    /// The language's `%`, which takes the sign and the precision of `self`; `x % 0` is `x`.
    pub fn checked_rem(&self, other: &Number) -> Option<Number> {
        match (&self.0, &other.0) {
            _ if other.is_zero() => return Some(self.clone()),
            (&Repr::Small(a, precision), &Repr::Small(b, _)) if fits(a, precision) => {
                return Some(Number(Repr::Small(a.wrapping_rem(b), precision)));
            }
            _ => {}
        }
        let (a, b) = (self.to_float()?, other.to_float()?);
        let (sign, times) = self.checked_div(other)?.to_float()?.scaled(0).into_parts();
        let minus_times = Float::rounded(sign == Sign::Positive, times, 0, a.precision);
        bounded(a.sum(&b.product(&minus_times, a.precision), a.precision))
    }

    #[must_use]
    pub fn negate(&self) -> Number {
        match (&self.0, self.to_i64()) {
            (&Repr::Small(_, precision), Some(value)) if value != 0 && value != i64::MIN => {
                Number(Repr::Small(-value, precision))
            }
            _ => match self.to_float() {
                Some(float) => Float { negative: !float.negative, ..float.into_owned() }.into(),
                None => Number(Repr::Infinite { negative: !self.is_negative() }),
            },
        }
    }

    #[must_use]
    pub fn abs(&self) -> Number {
        if self.has_minus_sign() { self.negate() } else { self.clone() }
    }

    /// The greatest whole number that is not above this one.
    #[must_use]
    pub fn floor(&self) -> Number {
        self.round_toward(Sign::Negative)
    }

    /// The least whole number that is not below this one.
    #[must_use]
    pub fn ceil(&self) -> Number {
        self.round_toward(Sign::Positive)
    }

    fn round_toward(&self, direction: Sign) -> Number {
        let Repr::Finite(float) = &self.0 else { return self.clone() };
        let outward = float.exponent < 0 && float.negative == (direction == Sign::Negative);
        let (sign, whole) = (float.scaled(0) + IBig::from_parts(direction, u8::from(outward).into())).into_parts();
        Float::rounded(sign == Sign::Negative, whole, 0, float.precision).into()
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        match (&self.0, &other.0) {
            // Fractions that print alike are equal, so that 0.1 survives a trip through a provider's float64.
            (Repr::Finite(a), Repr::Finite(b)) if a.exponent < 0 && b.exponent < 0 && a.precision != b.precision => {
                (a.magnitude() - b.magnitude()).abs() <= 1 && self.to_string() == other.to_string()
            }
            _ => self.compare(other).is_eq(),
        }
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.to_i64() {
            Some(value) => value.hash(state),
            None if self.is_integer() => self.to_integer().hash(state),
            None => self.to_string().hash(state),
        }
    }
}
