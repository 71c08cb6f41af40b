//! What type a CSV column has, and its cells as values of that type. An empty cell is NULL.

use arrow::datatypes::DataType;
use sluice_driver::{ColumnBuilder, Misfit, moment};
use sluice_fragment::{decimal, instant, wall_clock};

use crate::widen;

/// More decimals than this, within the digits of a double, are a printed double.
const MAX_WRITTEN_SCALE: usize = 9;
const DOUBLE_DIGITS: usize = 17;

/// What the cells of one column have shown so far.
#[derive(Clone)]
pub struct Profile {
    data_type: DataType,
    /// Whether a comma can be a decimal mark, as it cannot where it separates cells.
    allows_comma: bool,
    has_point: bool,
    has_comma: bool,
    /// Whether some comma cannot be a separator of thousands.
    has_decimal_comma: bool,
}

impl Profile {
    pub fn new(separator: u8) -> Self {
        let allows_comma = separator != b',';
        Self { data_type: DataType::Null, allows_comma, has_point: false, has_comma: false, has_decimal_comma: false }
    }

    pub fn is_text(cell: &str, separator: u8) -> bool {
        Self::new(separator).classify(cell.trim()) == DataType::Utf8
    }

    pub fn observe(&mut self, cell: &str) {
        let cell = cell.trim();
        if cell.is_empty() || self.data_type == DataType::Utf8 {
            return;
        }
        let data_type = self.classify(cell);
        if data_type != self.data_type {
            self.data_type = widen::as_written(&self.data_type, &data_type).unwrap_or(DataType::Utf8);
        }
    }

    pub fn data_type(&self) -> DataType {
        let is_ambiguous = self.has_comma && (self.has_point || !self.has_decimal_comma);
        if is_ambiguous { DataType::Utf8 } else { self.data_type.clone() }
    }

    fn classify(&mut self, cell: &str) -> DataType {
        if let Some(number) = self.number(cell) {
            return number;
        }
        if boolean(cell).is_some() {
            return DataType::Boolean;
        }
        match cell.as_bytes() {
            [_, _, _, _, b'-', _, _, b'-', _, _, time @ ..] if moment::timestamp(cell).is_ok() => match time {
                [] => DataType::Date32,
                _ if time.iter().skip(1).any(|byte| matches!(byte, b'+' | b'-') || byte.is_ascii_alphabetic()) => {
                    instant()
                }
                _ => wall_clock(),
            },
            _ => DataType::Utf8,
        }
    }

    fn number(&mut self, cell: &str) -> Option<DataType> {
        let unsigned = cell.strip_prefix('-').unwrap_or(cell);
        if ["nan", "inf", "infinity"].iter().any(|word| unsigned.eq_ignore_ascii_case(word)) {
            return Some(DataType::Float64);
        }
        let (digits, exponent) =
            unsigned.split_once(['e', 'E']).map_or((unsigned, None), |(digits, power)| (digits, Some(power)));
        let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let (count, has_comma) = (whole.len() + fraction.len(), digits.contains(','));
        // A leading zero marks a code, such as a postcode, that a number would shorten.
        let is_code = whole.len() > 1 && whole.starts_with('0');
        if count == 0 || is_code || !is_digits(whole) || !is_digits(fraction) || (has_comma && !self.allows_comma) {
            return None;
        }
        self.has_point |= digits.contains('.');
        self.has_comma |= has_comma;
        self.has_decimal_comma |= has_comma && (fraction.len() != 3 || whole.len() > 3 || whole == "0");
        let significant = if whole == "0" { fraction.trim_start_matches('0').len() } else { count };
        match exponent {
            Some(_) => float(cell).filter(|value| value.is_finite()).map(|_| DataType::Float64),
            None if let Ok(integer) = cell.parse() => Some(widen::written_integer(integer)),
            None if fraction.len() > MAX_WRITTEN_SCALE && significant <= DOUBLE_DIGITS => Some(DataType::Float64),
            // Without decimals it is too large for an integer, and must not settle as one.
            None if fraction.is_empty() && count >= 19 => (count <= 38).then(|| decimal(count.max(20) as u8, 0)),
            None => (count <= 38)
                .then(|| decimal((whole.len().max(15) + fraction.len()).min(38) as u8, fraction.len() as i8)),
        }
    }
}

pub fn push(cell: &str, column: &mut ColumnBuilder) -> Result<(), Misfit> {
    let text = if *column.data_type() == DataType::Utf8 { cell } else { cell.trim() };
    match column.data_type() {
        _ if text.is_empty() => {
            column.push_null();
            Ok(())
        }
        DataType::Utf8 => column.push_bytes(text.as_bytes()),
        DataType::Boolean => column.push_int(boolean(text).ok_or(Misfit::MALFORMED)?),
        DataType::Float64 => column.push_float(float(text).ok_or(Misfit::MALFORMED)?),
        DataType::Date32 => column.push_int(moment::whole_days(moment::timestamp(text)?)?),
        DataType::Timestamp(..) => column.push_int(moment::timestamp(text)?),
        _ if text.contains(',') => column.push_number(text.replace(',', ".").as_bytes()),
        _ => column.push_number(text.as_bytes()),
    }
}

fn boolean(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find(|(word, _)| cell.eq_ignore_ascii_case(word))
        .map(|(_, value)| value)
}

fn float(cell: &str) -> Option<f64> {
    cell.parse().or_else(|_| cell.replace(',', ".").parse()).ok()
}
