//! MySQL and MariaDB.
//!
//! Text is computed with as UTF-8 bytes, since even the binary collations ignore trailing spaces. Every constant is
//! cast, since the store compares text with a number as doubles. The driver clears `sql_mode` and pins the zone to UTC.

use arrow::datatypes::DataType;
use sluice_fragment::{Collation, Column, Op, Scalar, is_binary, is_text};

use crate::pattern::Pattern;
use crate::syntax::{Binder, Reading, Rendered, Sum, Syntax, Term, comparison, spell, symbol};
use crate::{Fidelity, Parameter, Unsupported};

/// At four bytes each, these characters fit the `max_sort_length` that the driver sets.
const MAX_KEY_LENGTH: u64 = 1000;

pub struct MySql;

pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl Syntax for MySql {
    fn quote(&self, name: &str) -> String {
        quote(name)
    }

    fn read(&self, column: &Column) -> Reading {
        let bare = self.bare(column);
        let computed_as = |value: Option<String>| Reading { fetch: bare.clone(), value, bad: None };
        match (column.native.as_str(), &*column.r#type) {
            // As they are, these compare with a number as a bit string and as a two-digit year.
            ("bit" | "year", _) => {
                let number = format!("CAST({bare} + 0 AS UNSIGNED)");
                Reading { fetch: number.clone(), value: Some(number), bad: None }
            }
            // A float with a declared number of decimals compares within a tolerance.
            ("rounded float" | "time", _) => computed_as(None),
            (_, DataType::Utf8) => computed_as(Some(format!("CAST(CONVERT({bare} USING utf8mb4) AS BINARY)"))),
            (_, DataType::Date32 | DataType::Timestamp(..)) => {
                let is_valid = format!("YEAR({bare}) > 0 AND DAY({bare}) BETWEEN 1 AND DAY(LAST_DAY({bare}))");
                Reading {
                    bad: Some(format!("{bare} + 0 <> 0 AND ({is_valid}) IS NOT TRUE")),
                    ..computed_as(Some(format!("IF({bare} + 0 = 0, NULL, {bare})")))
                }
            }
            _ => computed_as(Some(bare.clone())),
        }
    }

    fn guard(&self, bad: &str, marker: &str) -> Rendered {
        // An overflow is the one error that a query can raise at will, and its message quotes the expression.
        Ok(format!("LENGTH('{marker}') * (({bad}) IS TRUE) + {} > 0", u64::MAX))
    }

    fn constant(&self, value: Option<&Scalar>, data_type: &DataType, binder: &mut Binder) -> Rendered {
        let refused = || Unsupported::Constant(data_type.clone());
        let (parameter, name) = match value {
            None => return Ok("NULL".into()),
            Some(Scalar::Boolean(value)) => return Ok(value.to_string()),
            Some(Scalar::FloatBits(bits)) => {
                let value = Some(f64::from_bits(*bits)).filter(|value| value.is_finite()).ok_or_else(refused)?;
                return Ok(format!("({} * 1e0)", binder.bind(Parameter::Float(value))));
            }
            Some(Scalar::Int(value)) if data_type.is_integer() => (Parameter::Int(*value), "SIGNED".into()),
            Some(Scalar::Uint(value)) => (Parameter::UInt(*value), "UNSIGNED".into()),
            Some(Scalar::Text(text)) => (Parameter::Text(text.clone()), "BINARY".into()),
            // A parameter is taken for UTF-8 text, which these bytes need not be.
            Some(Scalar::Binary(bytes)) => return Ok(Parameter::Binary(bytes.clone()).to_string()),
            Some(other) => {
                let text = spell(other, data_type).ok_or_else(refused)?;
                (Parameter::Text(text), type_name(data_type).ok_or_else(refused)?)
            }
        };
        Ok(format!("CAST({} AS {name})", binder.bind(parameter)))
    }

    fn bytewise(&self, term: &Term, _need: Collation) -> Rendered {
        Ok(term.sql.clone())
    }

    fn check_key(&self, term: &Term) -> Rendered<()> {
        let is_string = is_text(&term.data_type) || is_binary(&term.data_type);
        let is_long = is_string && term.max_length.is_none_or(|length| length > MAX_KEY_LENGTH);
        if is_long { Err(Unsupported::LongValue) } else { Ok(()) }
    }

    fn index_condition(&self, column: &Column, op: Op, values: &[&Scalar], binder: &mut Binder) -> Option<String> {
        let spell_value = |value: &&Scalar| match value {
            Scalar::Text(text) => {
                (matches!(op, Op::Eq | Op::In) && can_hold(column, text)).then(|| binder.bind_text(text))
            }
            _ if column.r#type.is_temporal() => self.constant(Some(value), &column.r#type, binder).ok(),
            _ => None,
        };
        let values = values.iter().map(spell_value).collect::<Option<Vec<_>>>().filter(|_| column.indexed)?;
        comparison(&self.bare(column), op, &values).ok()
    }

    fn like(&self, text: &Term, pattern: &Pattern, binder: &mut Binder) -> Rendered<(String, Fidelity)> {
        // On bytes, `_` would match part of a character. LIKE, unlike `=`, does not pad.
        let characters = |sql: &str| format!("CONVERT({sql} USING utf8mb4) COLLATE utf8mb4_bin");
        let mut sql =
            format!("{} LIKE {} ESCAPE '!'", characters(&text.sql), characters(&binder.bind_text(pattern.like())));
        if let Some(stored) =
            text.stored.as_ref().filter(|stored| stored.column.indexed && has_sound_prefix_ranges(stored.column))
            && let Some(prefix) = pattern.prefix().map(|prefix| prefix.like())
            && can_hold(stored.column, &prefix)
        {
            sql = format!("{} LIKE {} ESCAPE '!' AND {sql}", stored.fetch, binder.bind_text(prefix));
        }
        Ok((format!("({sql})"), Fidelity::Exact))
    }

    fn widen(&self, term: &Term, to: &DataType) -> Rendered {
        match (&term.data_type, to) {
            (from, DataType::Float64) if from.is_floating() => Ok(format!("({} * 1e0)", term.sql)),
            (_, DataType::Int16 | DataType::Int32 | DataType::Int64) => Ok(format!("CAST({} AS SIGNED)", term.sql)),
            (_, DataType::UInt16 | DataType::UInt32 | DataType::UInt64) => Ok(term.sql.clone()),
            _ => match type_name(to) {
                Some(name) => Ok(format!("CAST({} AS {name})", term.sql)),
                None => Err(Unsupported::operation("a cast", to)),
            },
        }
    }

    fn arithmetic(&self, op: Op, left: &str, right: &str, result: &DataType) -> Rendered {
        match (op, result) {
            (Op::Divide, _) => Ok(format!("({left} DIV {right})")),
            // The store computes in 64 bits and in 65 digits, so it would miss the overflow of any other type.
            (Op::Remainder, _) | (_, DataType::Int64 | DataType::Decimal128(..38, 0..=30)) => {
                Ok(format!("({left} {} {right})", symbol(op)?))
            }
            _ => Err(Unsupported::operation("arithmetic", result)),
        }
    }

    fn sum(&self, argument: &str, result: &DataType) -> Rendered<Sum> {
        // A sum past 65 digits is clipped without an error.
        if !result.is_numeric() || matches!(result, DataType::Decimal256(66.., _)) {
            return Err(Unsupported::operation("sums", result));
        }
        Ok(Sum { sql: format!("sum({argument})"), computable: true })
    }

    fn order(&self, key: &Term, exact: &str, descending: bool, nulls_first: bool) -> String {
        let direction = if descending { " DESC" } else { "" };
        // The store has no NULLS clause, and sorts NULL lowest.
        if key.nullable && nulls_first == descending {
            format!("{exact} IS NULL{direction}, {exact}{direction}")
        } else {
            format!("{exact}{direction}")
        }
    }
}

/// The CAST target for a decimal, date or timestamp.
fn type_name(data_type: &DataType) -> Option<String> {
    match data_type {
        DataType::Decimal128(precision, scale @ 0..=30) | DataType::Decimal256(precision @ ..=65, scale @ 0..=30) => {
            Some(format!("DECIMAL({precision}, {scale})"))
        }
        DataType::Date32 => Some("DATE".into()),
        DataType::Timestamp(..) => Some("DATETIME(6)".into()),
        _ => None,
    }
}

/// Whether the column is plain text in a character set that has every character of `text`. Comparing it with any
/// other text is an error, or turns the missing characters into question marks.
fn can_hold(column: &Column, text: &str) -> bool {
    let is_plain_text = column.native.ends_with("char") || column.native.ends_with("text");
    is_plain_text
        && match column.collation_name().split('_').next().unwrap_or_default() {
            "utf8mb4" => true,
            "utf8mb3" | "utf8" => text.chars().all(|character| character.len_utf8() < 4),
            "latin1" | "ascii" => text.is_ascii(),
            _ => false,
        }
}

/// Under other collations, an index's range for `LIKE 'a%'` misses values in which a control character or one beyond
/// U+FFFF follows the prefix.
fn has_sound_prefix_ranges(column: &Column) -> bool {
    ["_general_ci", "_0900_ai_ci", "_uca1400_ai_ci", "_520_ci", "latin1_swedish_ci"]
        .iter()
        .any(|ending| column.collation_name().ends_with(ending))
}
