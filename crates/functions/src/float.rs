//! Logarithms and powers with the rounding of Go's library, which differs from the C library's in the last digit.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// `x` as a fraction in `[0.5, 1)` and a power of two. It must be finite and not zero.
fn split(x: f64) -> (f64, i32) {
    if x.is_subnormal() {
        let (fraction, exponent) = split(x * 2f64.powi(52));
        return (fraction, exponent - 52);
    }
    (f64::from_bits(x.to_bits() & !(0x7ff << 52) | 1022 << 52), (x.to_bits() >> 52 & 0x7ff) as i32 - 1022)
}

fn scale(x: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2040, 2040);
    x * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

fn polynomial(x: f64, coefficients: &[u64]) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, &bits| f64::from_bits(bits) + x * sum)
}

/// The natural logarithm, by the approximation that fdlibm made standard.
pub(crate) fn log(x: f64) -> f64 {
    const LN_2_PARTS: [u64; 2] = [0x3fe6_2e42_fee0_0000, 0x3dea_39ef_3579_3c76];
    const ODD_TERMS: [u64; 4] =
        [0x3fe5_5555_5555_5593, 0x3fd2_4924_9422_9359, 0x3fc7_4664_96cb_03de, 0x3fc2_f112_df3e_5244];
    const EVEN_TERMS: [u64; 3] = [0x3fd9_9999_9997_fa04, 0x3fcc_71c5_1d8e_78af, 0x3fc3_9a09_d078_c69f];
    if x <= 0.0 || !x.is_finite() {
        return x.ln();
    }
    let (fraction, exponent) = split(x);
    let (offset, twos) =
        if fraction < FRAC_1_SQRT_2 { (fraction * 2.0 - 1.0, exponent - 1) } else { (fraction - 1.0, exponent) };
    let ratio = offset / (2.0 + offset);
    let square = ratio * ratio;
    let fourth = square * square;
    let series = square * polynomial(fourth, &ODD_TERMS) + fourth * polynomial(fourth, &EVEN_TERMS);
    let half_square = 0.5 * offset * offset;
    let [high, low] = LN_2_PARTS.map(|bits| f64::from(twos) * f64::from_bits(bits));
    high - ((half_square - (ratio * (half_square + series) + low)) - offset)
}

/// Shibata's method: a Taylor series at a sixteenth of the reduced argument, then four squarings.
fn exp(x: f64) -> f64 {
    const LN_2_PARTS: [u64; 2] = [0x3fe6_2e42_fefa_3000, 0x3d53_de6a_f278_ece6];
    let twos = (x * LOG2_E).round_ties_even();
    let small = LN_2_PARTS.iter().fold(x, |rest, &bits| (-twos).mul_add(f64::from_bits(bits), rest)) / 16.0;
    let factorials = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0];
    let series = small * factorials.iter().fold(0.0, |sum: f64, factorial| sum.mul_add(small, 1.0 / factorial));
    let less_one = (0..3).fold(series, |value, _| value * (value + 2.0));
    scale(less_one.mul_add(less_one + 2.0, 1.0), twos as i32)
}

/// The whole part of the power goes by repeated squaring, and its fraction through `exp` and `log`.
pub(crate) fn pow(base: f64, power: f64) -> f64 {
    if power.abs() == 0.5 && base > 0.0 {
        return if power > 0.0 { base.sqrt() } else { 1.0 / base.sqrt() };
    }
    let (mut whole, mut fraction) = (power.abs().trunc(), power.abs().fract());
    if base == 0.0 || !base.is_finite() || whole >= 2f64.powi(63) || (base < 0.0 && fraction != 0.0) {
        return base.powf(power);
    }
    if fraction > 0.5 {
        (whole, fraction) = (whole + 1.0, fraction - 1.0);
    }
    let (mut result, mut result_twos) = (if fraction == 0.0 { 1.0 } else { exp(fraction * log(base)) }, 0);
    let (mut square, mut square_twos) = split(base);
    let mut remaining = whole as u64;
    while remaining > 0 {
        if square_twos.abs() > 4096 {
            result_twos += square_twos;
            break;
        }
        if remaining & 1 == 1 {
            (result, result_twos) = (result * square, result_twos + square_twos);
        }
        let (next, extra) = split(square * square);
        (square, square_twos, remaining) = (next, 2 * square_twos + extra, remaining >> 1);
    }
    if power < 0.0 { scale(1.0 / result, -result_twos) } else { scale(result, result_twos) }
}
