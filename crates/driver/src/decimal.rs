//! Exact numbers into decimal and integer columns. A digit that the column has no place for is an error.

use arrow::datatypes::{DataType, Decimal128Type, Decimal256Type, DecimalType, i256};

use crate::{ColumnBuilder, Misfit};

const TOO_PRECISE: Misfit = Misfit("a number with too many decimals");
const NOT_A_NUMBER: Misfit = Misfit("text that is not a number");

const POWERS_OF_TEN: [i64; 19] = {
    let mut powers = [1; 19];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The digits, without the point, that a decimal of at most 18 digits holds for the number `text`.
pub fn unscaled(text: &str, data_type: &DataType) -> Result<i64, Misfit> {
    let mut column = ColumnBuilder::new(data_type).ok_or(Misfit::MALFORMED)?;
    column.push_number(text.as_bytes())?;
    let digits = column.first_bytes().map(i128::from_ne_bytes).ok_or(Misfit::MALFORMED)?;
    digits.try_into().or(Err(Misfit::OVERFLOW))
}

impl ColumnBuilder {
    /// Pushes `mantissa` times ten to the power of `exponent`.
    #[inline]
    pub fn push_scaled(&mut self, mantissa: i64, exponent: i32) -> Result<(), Misfit> {
        let shift = exponent + self.scale();
        match POWERS_OF_TEN.get(shift.unsigned_abs() as usize) {
            Some(power) if shift >= 0 => self.push_int(i128::from(mantissa) * i128::from(*power)),
            Some(power) if mantissa % power == 0 => self.push_int(mantissa / power),
            Some(_) => Err(TOO_PRECISE),
            None => self.push_digits(mantissa < 0, mantissa.unsigned_abs().to_string().as_bytes(), exponent),
        }
    }

    /// Pushes a number written with an optional sign and an optional point.
    pub fn push_number(&mut self, text: &[u8]) -> Result<(), Misfit> {
        let negative = text.starts_with(b"-");
        let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        let point = unsigned.iter().position(|byte| *byte == b'.');
        let (whole, fraction) = point.map_or((unsigned, &[][..]), |point| (&unsigned[..point], &unsigned[point + 1..]));
        let count = whole.len() + fraction.len();
        if count == 0 || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
            return Err(NOT_A_NUMBER);
        }
        let exponent = -i32::try_from(fraction.len()).or(Err(TOO_PRECISE))?;
        if count >= POWERS_OF_TEN.len() {
            return self.push_digits(negative, &[whole, fraction].concat(), exponent);
        }
        let magnitude = whole.iter().chain(fraction).fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        self.push_scaled(if negative { -magnitude } else { magnitude }, exponent)
    }

    /// Pushes the number with these ASCII `digits` times ten to the power of `exponent`.
    pub fn push_digits(&mut self, negative: bool, digits: &[u8], exponent: i32) -> Result<(), Misfit> {
        let shift = exponent + self.scale();
        let (kept, dropped) = digits.split_at(digits.len().saturating_sub(shift.min(0).unsigned_abs() as usize));
        if dropped.iter().any(|digit| *digit != b'0') {
            return Err(TOO_PRECISE);
        }
        let mut all = kept.iter().map(|digit| digit - b'0').chain((0..shift).map(|_| 0));
        let append = |sum: i256, digit: u8| sum.checked_mul(10.into())?.checked_add(i32::from(digit).into());
        let magnitude = all.try_fold(i256::ZERO, append).ok_or(Misfit::OVERFLOW)?;
        let value = if negative { -magnitude } else { magnitude };
        match *self.data_type() {
            DataType::Decimal256(precision, _) => self.push_wide(value, precision),
            _ => self.push_int(value.to_i128().ok_or(Misfit::OVERFLOW)?),
        }
    }

    #[inline]
    pub(crate) fn push_unscaled(&mut self, value: i128) -> Result<(), Misfit> {
        match *self.data_type() {
            DataType::Decimal128(precision, _) if Decimal128Type::is_valid_decimal_precision(value, precision) => {
                self.push_native(value);
                Ok(())
            }
            DataType::Decimal256(precision, _) => self.push_wide(i256::from_i128(value), precision),
            _ => Err(Misfit::OVERFLOW),
        }
    }

    fn push_wide(&mut self, value: i256, precision: u8) -> Result<(), Misfit> {
        let fits = Decimal256Type::is_valid_decimal_precision(value, precision);
        fits.then(|| self.push_native(value)).ok_or(Misfit::OVERFLOW)
    }

    #[inline]
    fn scale(&self) -> i32 {
        match *self.data_type() {
            DataType::Decimal128(_, scale) | DataType::Decimal256(_, scale) => scale.into(),
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow::util::display::array_value_to_string;
    use sluice_fragment::decimal;

    use super::*;

    fn read(text: &str, data_type: &DataType) -> Result<String, Misfit> {
        let mut column = ColumnBuilder::new(data_type).unwrap();
        column.push_number(text.as_bytes())?;
        Ok(array_value_to_string(&column.finish()?, 0).unwrap())
    }

    #[test]
    fn numbers_keep_every_digit_at_every_width() {
        for whole in 1..=50 {
            for scale in 1..=24 {
                let text = format!("-{}.{}", "9".repeat(whole), "7".repeat(scale));
                let precision = (whole + scale) as u8;
                assert_eq!(read(&text, &decimal(precision, scale as i8)), Ok(text.clone()));
                assert_eq!(read(&text, &decimal(precision + 2, scale as i8 + 2)), Ok(format!("{text}00")));
                assert_eq!(read(&format!("{text}000"), &decimal(precision, scale as i8)), Ok(text.clone()));
                assert_eq!(read(&text, &decimal(precision, scale as i8 - 1)), Err(TOO_PRECISE));
                assert_eq!(read(&text, &decimal(precision - 1, scale as i8)), Err(Misfit::OVERFLOW));
            }
        }
    }

    #[test]
    fn an_integer_column_takes_only_what_fits() {
        assert_eq!(read("9223372036854775807.0", &DataType::Int64), Ok(i64::MAX.to_string()));
        assert_eq!(read("9223372036854775808", &DataType::Int64), Err(Misfit::OVERFLOW));
        assert_eq!(read("1e3", &DataType::Int64), Err(NOT_A_NUMBER));
    }
}
