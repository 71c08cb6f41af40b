//! SQLite, where any column can hold any value.
//!
//! A column is computed with through [`READ`], which the driver defines. It raises the error that fetching the value
//! would, and turns dates, times and decimals into the integers that Arrow holds, which compare exactly.

use arrow::datatypes::DataType;
use sluice_fragment::{Collation, Column, Op, Scalar, Scan, decimal_digits};

use crate::pattern::Pattern;
use crate::syntax::{Binder, Reading, Rendered, Sum, Syntax, Term, comparison, standard_order, symbol};
use crate::{Fidelity, Parameter, Unsupported};

/// `sluice_read(value, arrow_type, column_name)`.
pub const READ: &str = "sluice_read";

/// A sum of integers that cannot overflow on the way. It is text when it does not fit 64 bits.
pub const SUM: &str = "sluice_sum";

/// The native type of an `INTEGER PRIMARY KEY`, the one column that is sure to hold what it declares.
pub const ROWID: &str = "rowid";

/// The native type of a column that declares none, whose numbers are read as text.
pub const ANY: &str = "any";

/// The longest GLOB pattern that the store accepts.
const MAX_PATTERN_BYTES: usize = 50_000;

pub(crate) struct Sqlite {
    pub utf8: bool,
}

impl Syntax for Sqlite {
    fn table(&self, scan: &Scan) -> String {
        self.quote(&scan.table)
    }

    fn read(&self, column: &Column) -> Reading {
        let fetch = self.bare(column);
        let value = match &*column.r#type {
            _ if column.native == ROWID => Some(fetch.clone()),
            DataType::Decimal128(19.., _) | DataType::Decimal256(..) => None,
            data_type => Some(format!("{READ}({fetch}, '{data_type}', '{}')", column.name.replace('\'', "''"))),
        };
        Reading { fetch, value, bad: None }
    }

    fn constant(&self, value: Option<&Scalar>, data_type: &DataType, binder: &mut Binder) -> Rendered {
        let parameter = match value {
            None => return Ok("NULL".into()),
            Some(Scalar::Boolean(value)) => Some(Parameter::Int(i64::from(*value))),
            Some(Scalar::Int(value)) => Some(Parameter::Int(*value)),
            Some(Scalar::Uint(value)) => i64::try_from(*value).ok().map(Parameter::Int),
            Some(Scalar::Unscaled(digits)) => digits.parse().ok().map(Parameter::Int),
            // The store turns NaN into NULL.
            Some(Scalar::FloatBits(bits)) => {
                Some(f64::from_bits(*bits)).filter(|value| !value.is_nan()).map(Parameter::Float)
            }
            Some(Scalar::Text(text)) => (self.utf8 || text.is_ascii()).then(|| Parameter::Text(text.clone())),
            Some(Scalar::Binary(bytes)) => Some(Parameter::Binary(bytes.clone())),
        };
        Ok(binder.bind(parameter.ok_or_else(|| Unsupported::Constant(data_type.clone()))?))
    }

    fn bytewise(&self, term: &Term, need: Collation) -> Rendered {
        if need == Collation::ByteOrder && !self.utf8 {
            return Err(Unsupported::operation("the order", &term.data_type));
        }
        // A function's result does not inherit the column's collation.
        Ok(term.sql.clone())
    }

    fn index_condition(&self, column: &Column, op: Op, values: &[&Scalar], binder: &mut Binder) -> Option<String> {
        let compares_as_stored = match &*column.r#type {
            DataType::Int64 => column.native != ROWID,
            DataType::Utf8 => column.native != ANY && matches!(op, Op::Eq | Op::In),
            other => *other == DataType::Float64,
        };
        if !column.indexed || !compares_as_stored {
            return None;
        }
        let values = values.iter().map(|value| self.constant(Some(value), &column.r#type, binder).ok());
        comparison(&self.bare(column), op, &values.collect::<Option<Vec<_>>>()?).ok()
    }

    fn like(&self, text: &Term, pattern: &Pattern, binder: &mut Binder) -> Rendered<(String, Fidelity)> {
        let glob = pattern.glob();
        if glob.len() > MAX_PATTERN_BYTES {
            return Err(Unsupported::TooLarge);
        }
        // LIKE ignores case. GLOB does not, but it sees a text only up to its first NUL.
        let sql = format!("({0} GLOB {1} OR instr({0}, char(0)) > 0)", text.sql, binder.bind_text(glob));
        Ok((sql, Fidelity::Superset))
    }

    fn widen(&self, term: &Term, to: &DataType) -> Rendered {
        let keeps_its_integer = match (&term.data_type, to) {
            (DataType::Timestamp(..), DataType::Timestamp(..)) => true,
            (from, to) => decimal_digits(from).zip(decimal_digits(to)).is_some_and(|(from, to)| from.1 == to.1),
        };
        if keeps_its_integer { Ok(term.sql.clone()) } else { Err(Unsupported::operation("a cast", to)) }
    }

    fn arithmetic(&self, op: Op, left: &str, right: &str, result: &DataType) -> Rendered {
        match op {
            Op::Divide | Op::Remainder => Ok(format!("({left} {} {right})", symbol(op)?)),
            // The store turns an overflow into a float.
            _ => Err(Unsupported::operation("arithmetic", result)),
        }
    }

    fn sum(&self, argument: &str, result: &DataType) -> Rendered<Sum> {
        // The store's sum of opposite infinities is NULL.
        decimal_digits(result).ok_or_else(|| Unsupported::operation("sums", result))?;
        Ok(Sum { sql: format!("{SUM}({argument})"), computable: false })
    }

    fn order(&self, key: &Term, exact: &str, descending: bool, nulls_first: bool) -> String {
        // A bare integer can use its index. Anything else in the column sorts first or last, and fails when fetched.
        let bare = key.stored.as_ref().filter(|stored| stored.column.indexed && key.data_type == DataType::Int64);
        standard_order(bare.map_or(exact, |stored| &stored.fetch), key.nullable, descending, nulls_first)
    }
}
