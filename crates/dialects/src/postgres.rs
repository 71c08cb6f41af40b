//! PostgreSQL. Constants are sent as text and cast, and the session's zone is UTC.

use arrow::datatypes::{DataType, TimeUnit};
use arrow::temporal_conversions::time64us_to_time;
use sluice_fragment::{Collation, Column, Op, Scalar, decimal_digits, is_binary, is_text};

use crate::pattern::Pattern;
use crate::syntax::{Binder, Reading, Rendered, Sum, Syntax, Term, comparison, spell, standard_order, symbol};
use crate::{Fidelity, PageRange, Parameter, Unsupported};

/// The latest timestamp whose microseconds since 1970 fit 64 bits.
const LAST_MICROSECOND: &str = "294247-01-10 04:00:54.775807";

pub struct Postgres {
    pub utf8: bool,
}

impl Postgres {
    /// Text cannot hold NUL, and another encoding raises an error for a character that it lacks.
    fn can_hold(&self, text: &str) -> bool {
        !text.contains('\0') && (self.utf8 || text.is_ascii())
    }
}

impl Syntax for Postgres {
    fn placeholder(&self, number: usize) -> String {
        format!("${number}")
    }

    fn read(&self, column: &Column) -> Reading {
        let bare = self.bare(column);
        let data_type = &*column.r#type;
        let plain = |sql: String| Reading { fetch: sql.clone(), value: Some(sql), bad: None };
        let guarded = |bad: String| Reading { bad: Some(bad), ..plain(bare.clone()) };
        let opaque = |fetch: String| Reading { fetch, value: None, bad: None };
        match (column.native.as_str(), data_type) {
            ("inet[]", _) => opaque(format!("{bare}::text::text[]")),
            (_, DataType::List(item)) => match type_name(item.data_type()) {
                Some(name) => opaque(format!("{bare}::{name}[]")),
                None => opaque(bare),
            },
            // The store holds a month equal to thirty days.
            ("interval", _) => opaque(bare),
            ("text" | "varchar", _) => plain(bare),
            // The driver strips the padding more cheaply than the cast does.
            ("bpchar", _) => Reading { value: Some(format!("{bare}::text")), ..plain(bare) },
            // The cast would add a netmask that the store does not show.
            ("inet", _) => plain(format!("abbrev({bare})")),
            (_, DataType::Utf8) => plain(format!("{bare}::text")),
            // The cast takes the first of 64 bits for a sign.
            ("bit", DataType::UInt64) => opaque(format!("({bare}::int8 + get_bit({bare}, 0) * 18446744073709551616)")),
            ("oid" | "bit", _) => plain(format!("{bare}::int8")),
            ("money", _) => plain(format!("{bare}::numeric")),
            (_, DataType::Decimal128(..)) => guarded(format!("{bare} = 'NaN'")),
            (_, DataType::Decimal256(precision, scale)) => {
                let whole_digits = i32::from(*precision) - i32::from(*scale);
                guarded(format!("NOT (abs({bare}) < 1e{whole_digits} AND {bare} = round({bare}, {scale}))"))
            }
            (_, DataType::Date32) => guarded(format!("NOT isfinite({bare})")),
            (_, DataType::Timestamp(..)) => guarded(format!("({bare} = '-infinity' OR {bare} > '{LAST_MICROSECOND}')")),
            (_, DataType::Time64(_)) => guarded(format!("{bare} = '24:00'")),
            _ => plain(bare),
        }
    }

    fn guard(&self, bad: &str, marker: &str) -> Rendered {
        // The text depends on the row, or the planner would raise the error while it folds constants.
        Ok(format!("CASE WHEN {bad} THEN ('{marker}' || ({bad})::text)::boolean ELSE true END"))
    }

    fn page_range(&self, PageRange { first, end }: PageRange) -> Rendered {
        let end = end.map(|end| format!(" AND t.ctid < '({end},0)'")).unwrap_or_default();
        Ok(format!("t.ctid >= '({first},0)'{end}"))
    }

    fn constant(&self, value: Option<&Scalar>, data_type: &DataType, binder: &mut Binder) -> Rendered {
        let refused = || Unsupported::Constant(data_type.clone());
        let name = type_name(data_type).filter(|name| *name != "interval").ok_or_else(refused)?;
        let parameter = match (value, data_type) {
            (None, _) => return Ok(format!("NULL::{name}")),
            (Some(Scalar::Boolean(value)), _) => return Ok(value.to_string()),
            (Some(Scalar::Int(value)), _) if data_type.is_integer() => Parameter::Int(*value),
            (Some(Scalar::Uint(value)), _) => Parameter::UInt(*value),
            (Some(Scalar::FloatBits(bits)), _) => match f64::from_bits(*bits) {
                // The store has one NaN, above every number. Sluice sorts a negative one below them.
                value if value.is_nan() && value.is_sign_negative() => return Err(refused()),
                value => Parameter::Float(value),
            },
            (Some(Scalar::Text(text)), _) if self.can_hold(text) => Parameter::Text(text.clone()),
            (Some(Scalar::Binary(bytes)), _) => Parameter::Binary(bytes.clone()),
            (Some(Scalar::Int(micros)), DataType::Time64(_)) => {
                Parameter::Text(time64us_to_time(*micros).ok_or_else(refused)?.to_string())
            }
            (Some(other), _) => Parameter::Text(spell(other, data_type).ok_or_else(refused)?),
        };
        Ok(format!("{}::{name}", binder.bind(parameter)))
    }

    fn bytewise(&self, term: &Term, need: Collation) -> Rendered {
        if need == Collation::ByteOrder && !self.utf8 {
            return Err(Unsupported::operation("the order", &term.data_type));
        }
        // An index serves only the collation it was built with, so the column's own is kept where it is enough.
        Ok(if term.collation >= need { term.sql.clone() } else { format!("({} COLLATE \"C\")", term.sql) })
    }

    fn index_condition(&self, column: &Column, op: Op, values: &[&Scalar], binder: &mut Binder) -> Option<String> {
        let native = column.native.as_str();
        let is_candidate: fn(&str) -> bool = match native {
            "bpchar" => |_| true,
            "text" | "varchar" if column.collation() == Collation::Loose => |_| true,
            "uuid" => is_canonical_uuid,
            _ => return None,
        };
        if !matches!(op, Op::Eq | Op::In) || !column.indexed {
            return None;
        }
        let candidates = values.iter().filter_map(|value| match value {
            Scalar::Text(text) if is_candidate(text) => Some(format!("{}::{native}", binder.bind_text(text))),
            _ => None,
        });
        comparison(&self.bare(column), Op::In, &candidates.collect::<Vec<_>>()).ok()
    }

    fn like(&self, text: &Term, pattern: &Pattern, binder: &mut Binder) -> Rendered<(String, Fidelity)> {
        if !self.utf8 {
            return Err(Unsupported::operation("LIKE", &text.data_type));
        }
        let text = self.bytewise(text, Collation::ByteEquality)?;
        Ok((format!("({text} LIKE {}::text ESCAPE '!')", binder.bind_text(pattern.like())), Fidelity::Exact))
    }

    fn widen(&self, term: &Term, to: &DataType) -> Rendered {
        let name = type_name(to).ok_or_else(|| Unsupported::operation("a cast", to))?;
        Ok(format!("({})::{name}", term.sql))
    }

    fn arithmetic(&self, op: Op, left: &str, right: &str, result: &DataType) -> Rendered {
        let sql = format!("({left} {} {right})", symbol(op)?);
        match result {
            DataType::Int16 | DataType::Int32 | DataType::Int64 => Ok(sql),
            // At the widest precision the digits may not suffice, and the store's own type has no limit to overflow.
            DataType::Decimal128(precision @ 38, scale @ 0..) | DataType::Decimal256(precision @ 76, scale @ 0..) => {
                Ok(format!("{sql}::numeric({precision}, {scale})"))
            }
            DataType::Decimal128(_, 0..) | DataType::Decimal256(_, 0..) => Ok(sql),
            _ => Err(Unsupported::operation("arithmetic", result)),
        }
    }

    fn sum(&self, argument: &str, result: &DataType) -> Rendered<Sum> {
        let name = type_name(result).filter(|_| result.is_numeric() && *result != DataType::UInt64);
        let name = name.ok_or_else(|| Unsupported::operation("sums", result))?;
        Ok(Sum { sql: format!("sum({argument})::{name}"), computable: true })
    }

    fn order(&self, key: &Term, exact: &str, descending: bool, nulls_first: bool) -> String {
        standard_order(exact, key.nullable, descending, nulls_first)
    }
}

/// The store's type that holds exactly the values of `data_type`, or more digits of them.
fn type_name(data_type: &DataType) -> Option<&'static str> {
    Some(match data_type {
        DataType::Boolean => "boolean",
        DataType::Int16 => "int2",
        DataType::Int32 => "int4",
        DataType::Int64 => "int8",
        DataType::Float32 => "float4",
        DataType::Float64 => "float8",
        DataType::Date32 => "date",
        DataType::Time64(TimeUnit::Microsecond) => "time",
        DataType::Timestamp(TimeUnit::Microsecond, None) => "timestamp",
        DataType::Timestamp(TimeUnit::Microsecond, Some(_)) => "timestamptz",
        DataType::Interval(_) => "interval",
        _ if is_text(data_type) => "text",
        _ if is_binary(data_type) => "bytea",
        _ if !data_type.is_integer() && decimal_digits(data_type).is_some() => "numeric",
        _ => return None,
    })
}

/// Whether the store could print a uuid this way. Any other text equals none, and the cast would fail on it.
fn is_canonical_uuid(text: &str) -> bool {
    let is_in_place = |(position, byte): (usize, u8)| match position {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
    };
    text.len() == 36 && text.bytes().enumerate().all(is_in_place)
}
