//! Finite binary floating point of any precision. Every result is exact, then rounded half to even.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, DivRem};
use dashu_int::{IBig, Sign, UBig};

/// `mantissa * 2^exponent`, with the mantissa odd, or zero together with the exponent.
#[derive(Clone, Debug)]
pub(super) struct Float {
    pub(super) negative: bool,
    pub(super) mantissa: UBig,
    pub(super) exponent: i64,
    pub(super) precision: u32,
}

impl Float {
    pub(super) fn rounded(negative: bool, mut mantissa: UBig, mut exponent: i64, precision: u32) -> Float {
        let excess = mantissa.bit_len().saturating_sub(precision as usize);
        if excess > 0 {
            let above_half = mantissa.trailing_zeros().is_some_and(|zeros| zeros < excess - 1);
            let round_up = mantissa.bit(excess - 1) && (above_half || mantissa.bit(excess));
            mantissa = (mantissa >> excess) + UBig::from(u8::from(round_up));
            exponent += excess as i64;
        }
        match mantissa.trailing_zeros() {
            Some(zeros) => {
                Float { negative, mantissa: mantissa >> zeros, exponent: exponent + zeros as i64, precision }
            }
            None => Float { negative, mantissa, exponent: 0, precision },
        }
    }

    /// `numerator / denominator * 2^exponent`, for a denominator that is not zero.
    pub(super) fn ratio(negative: bool, numerator: &UBig, denominator: &UBig, exponent: i64, precision: u32) -> Float {
        let shift = (precision as usize + 2 + denominator.bit_len()).saturating_sub(numerator.bit_len());
        let (quotient, remainder) = (numerator << shift).div_rem(denominator);
        // One more bit records that something was left over, which breaks ties.
        let mantissa = (quotient << 1) + UBig::from(u8::from(!remainder.is_zero()));
        Float::rounded(negative, mantissa, exponent - shift as i64 - 1, precision)
    }

    /// The least `n` for which the absolute value is below `2^n`.
    pub(super) fn magnitude(&self) -> i64 {
        self.mantissa.bit_len() as i64 + self.exponent
    }

    /// The value in units of `2^exponent`, truncated toward zero.
    pub(super) fn scaled(&self, exponent: i64) -> IBig {
        let shift = self.exponent - exponent;
        let distance = shift.unsigned_abs() as usize;
        let magnitude = if shift >= 0 { &self.mantissa << distance } else { &self.mantissa >> distance };
        IBig::from_parts(if self.negative { Sign::Negative } else { Sign::Positive }, magnitude)
    }

    pub(super) fn compare(&self, other: &Float) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        self.scaled(exponent).cmp(&other.scaled(exponent))
    }

    pub(super) fn sum(&self, other: &Float, precision: u32) -> Float {
        let exponent = self.exponent.min(other.exponent);
        let (sign, mantissa) = (self.scaled(exponent) + other.scaled(exponent)).into_parts();
        Float::rounded(sign == Sign::Negative || (self.negative && other.negative), mantissa, exponent, precision)
    }

    pub(super) fn product(&self, other: &Float, precision: u32) -> Float {
        let mantissa = &self.mantissa * &other.mantissa;
        Float::rounded(self.negative != other.negative, mantissa, self.exponent + other.exponent, precision)
    }

    pub(super) fn to_f64(&self) -> f64 {
        // Subnormal numbers have fewer bits.
        let bits = (self.magnitude() + 1074).clamp(1, 53) as u32;
        let near = Float::rounded(false, self.mantissa.clone(), self.exponent, bits);
        let mantissa = u64::try_from(&near.mantissa).unwrap_or(0) as f64;
        // In two steps, because the whole power of two may be out of range when the result is not.
        let exponent = near.exponent.clamp(-2000, 2000) as i32;
        let magnitude = mantissa * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        if self.negative { -magnitude } else { magnitude }
    }
}
