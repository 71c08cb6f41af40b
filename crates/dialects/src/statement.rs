//! A rendered fragment, and what a driver needs to read its rows and errors.

use std::fmt;

use arrow::datatypes::DataType;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub sql: String,
    pub parameters: Vec<Parameter>,
    /// Empty when only the number of rows matters; the SQL then selects a placeholder column.
    pub outputs: Vec<Output>,
    /// The columns that the statement guards, by the number in the guard's marker.
    pub(crate) guarded: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// The table columns that the value comes from, for error messages.
    pub origin: String,
    pub data_type: DataType,
    /// Whether the value arrives as it is stored, rather than computed.
    pub stored: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    Int(i64),
    UInt(u64),
    Float(f64),
    Text(String),
    Binary(Vec<u8>),
}

const GUARD_MARKER: &str = "sluice-guard-";

/// The text by which the error of guard `number` is known.
pub(crate) fn guard_marker(number: usize) -> String {
    format!("{GUARD_MARKER}{number};")
}

impl Statement {
    /// The column whose guard raised the store's error `message`, if one did.
    ///
    /// A store would filter or aggregate a value that Sluice cannot represent, such as an infinite date, without
    /// complaint. So the statement makes the store fail on it, as fetching the column would.
    pub fn tripped_guard(&self, message: &str) -> Option<&str> {
        let (_, rest) = message.split_once(GUARD_MARKER)?;
        let number: usize = rest.split_once(';')?.0.parse().ok()?;
        self.guarded.get(number).map(String::as_str)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::UInt(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Self::Binary(bytes) => {
                f.write_str("x'")?;
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
                f.write_str("'")
            }
        }
    }
}
