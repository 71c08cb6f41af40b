//! The points on which SQL stores differ, and the pieces of SQL that they are asked about.

use arrow::datatypes::{DataType, Decimal256Type, DecimalType, TimeUnit, i256};
use arrow::temporal_conversions::{date32_to_datetime, timestamp_us_to_datetime};
use chrono::Datelike;
use sluice_fragment::{Collation, Column, Op, Scalar, Scan, decimal_digits};

use crate::pattern::Pattern;
use crate::{Fidelity, PageRange, Parameter, Unsupported};

pub type Rendered<T = String> = Result<T, Unsupported>;

pub trait Syntax: Sync {
    fn quote(&self, name: &str) -> String {
        quote(name)
    }

    fn table(&self, scan: &Scan) -> String {
        format!("{}.{}", self.quote(&scan.schema), self.quote(&scan.table))
    }

    /// A column of the scanned table.
    fn bare(&self, column: &Column) -> String {
        format!("t.{}", self.quote(&column.name))
    }

    /// The placeholder for the statement's parameter `number`, counted from 1.
    fn placeholder(&self, _number: usize) -> String {
        "?".into()
    }

    fn read(&self, column: &Column) -> Reading;

    /// A condition that is true unless `bad` is, and then raises an error that contains `marker`.
    fn guard(&self, _bad: &str, _marker: &str) -> Rendered {
        Err(Unsupported::Malformed)
    }

    fn page_range(&self, _pages: PageRange) -> Rendered {
        Err(Unsupported::Malformed)
    }

    fn constant(&self, value: Option<&Scalar>, data_type: &DataType, binder: &mut Binder) -> Rendered;

    /// The text `term` in a form that the store compares by bytes, at least as far as `need`.
    fn bytewise(&self, term: &Term, need: Collation) -> Rendered;

    /// Whether the store sorts and groups by the whole of `term`.
    fn check_key(&self, _term: &Term) -> Rendered<()> {
        Ok(())
    }

    /// A condition on the bare column that an index can answer, and that holds wherever `column op values` does.
    /// `None` when the exact condition serves as well.
    fn index_condition(&self, column: &Column, op: Op, values: &[&Scalar], binder: &mut Binder) -> Option<String>;

    fn like(&self, text: &Term, pattern: &Pattern, binder: &mut Binder) -> Rendered<(String, Fidelity)>;

    fn widen(&self, term: &Term, to: &DataType) -> Rendered;

    /// Addition, subtraction or multiplication; or integer division or remainder by a divisor that cannot fail.
    fn arithmetic(&self, op: Op, left: &str, right: &str, result: &DataType) -> Rendered;

    fn sum(&self, argument: &str, result: &DataType) -> Rendered<Sum>;

    /// The ORDER BY items for one key, given in the form that compares exactly.
    fn order(&self, key: &Term, exact: &str, descending: bool, nulls_first: bool) -> String;
}

/// The ways to refer to a table's column.
pub struct Reading {
    /// What to select, for the driver to decode.
    pub fetch: String,
    /// What to compute with. `None` when the store's operators do not have Sluice's meaning for the type.
    pub value: Option<String>,
    /// A condition that holds for values that Sluice cannot represent.
    pub bad: Option<String>,
}

pub struct Sum {
    pub sql: String,
    /// Whether the store can go on to compute with the sum.
    pub computable: bool,
}

/// A rendered expression.
#[derive(Clone)]
pub struct Term<'a> {
    pub sql: String,
    pub data_type: DataType,
    pub nullable: bool,
    /// Whether `sql` may be used in other expressions, or only be selected.
    pub computable: bool,
    pub is_constant: bool,
    pub collation: Collation,
    /// The most characters or bytes that a value can have.
    pub max_length: Option<u64>,
    /// The names of the table columns it comes from.
    pub origin: Vec<&'a str>,
    /// Set while the term is a table's column and nothing more.
    pub stored: Option<Stored<'a>>,
}

#[derive(Clone)]
pub struct Stored<'a> {
    pub column: &'a Column,
    pub fetch: String,
    pub bad: Option<String>,
}

impl<'a> Term<'a> {
    pub fn computed(sql: String, data_type: &DataType, from: &[&Term<'a>]) -> Self {
        let mut origin: Vec<_> = from.iter().flat_map(|term| term.origin.iter().copied()).collect();
        origin.sort_unstable();
        origin.dedup();
        Self {
            sql,
            data_type: data_type.clone(),
            nullable: true,
            computable: true,
            is_constant: false,
            collation: Collation::Loose,
            max_length: None,
            origin,
            stored: None,
        }
    }
}

/// Collects a statement's constants.
///
/// Rendered SQL is copied and reordered as it is put together, so a constant first stands as its number between NUL
/// characters, which no name can contain, and gets its placeholder last.
#[derive(Default)]
pub struct Binder(Vec<Parameter>);

impl Binder {
    pub fn bind(&mut self, parameter: Parameter) -> String {
        self.0.push(parameter);
        format!("\0{}\0", self.0.len() - 1)
    }

    pub fn bind_text(&mut self, text: impl Into<String>) -> String {
        self.bind(Parameter::Text(text.into()))
    }

    /// `sql` with the store's placeholders, and the parameters in their order.
    pub fn finish(self, sql: &str, syntax: &dyn Syntax) -> Rendered<(String, Vec<Parameter>)> {
        let (mut finished, mut parameters) = (String::with_capacity(sql.len()), Vec::new());
        for (position, piece) in sql.split('\0').enumerate() {
            if position % 2 == 0 {
                finished.push_str(piece);
                continue;
            }
            let parameter = piece.parse().ok().and_then(|index: usize| self.0.get(index));
            parameters.push(parameter.ok_or(Unsupported::Malformed)?.clone());
            finished.push_str(&syntax.placeholder(parameters.len()));
        }
        Ok((finished, parameters))
    }
}

/// A name in standard double quotes.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn symbol(op: Op) -> Rendered<&'static str> {
    Ok(match op {
        Op::Eq => "=",
        Op::NotEq => "<>",
        Op::Lt => "<",
        Op::LtEq => "<=",
        Op::Gt => ">",
        Op::GtEq => ">=",
        Op::Add => "+",
        Op::Subtract => "-",
        Op::Multiply => "*",
        Op::Divide => "/",
        Op::Remainder => "%",
        _ => return Err(Unsupported::Malformed),
    })
}

/// `left op right`, or `left IN (rights)`.
pub fn comparison(left: &str, op: Op, rights: &[String]) -> Rendered {
    match (op, rights) {
        (Op::In, [_, ..]) => Ok(format!("{left} IN ({})", rights.join(", "))),
        (_, [right]) => Ok(format!("{left} {} {right}", symbol(op)?)),
        _ => Err(Unsupported::Malformed),
    }
}

/// The standard ORDER BY item. A key that cannot be NULL goes without the clause, which an index may not match.
pub fn standard_order(sql: &str, nullable: bool, descending: bool, nulls_first: bool) -> String {
    let direction = if descending { " DESC" } else { "" };
    let nulls = match (nullable, nulls_first) {
        (false, _) => "",
        (true, true) => " NULLS FIRST",
        (true, false) => " NULLS LAST",
    };
    format!("{sql}{direction}{nulls}")
}

/// A decimal, date or timestamp in the spelling that every store reads alike. Years outside 1 to 9999 have none.
pub fn spell(value: &Scalar, data_type: &DataType) -> Option<String> {
    let (moment, format) = match (value, data_type) {
        (Scalar::Unscaled(digits), _) => {
            let (precision, scale) = decimal_digits(data_type)?;
            return Some(Decimal256Type::format_decimal(i256::from_string(digits)?, precision, scale));
        }
        (Scalar::Int(days), DataType::Date32) => (date32_to_datetime((*days).try_into().ok()?)?, "%Y-%m-%d"),
        (Scalar::Int(micros), DataType::Timestamp(TimeUnit::Microsecond, _)) => {
            (timestamp_us_to_datetime(*micros)?, "%Y-%m-%d %H:%M:%S%.6f")
        }
        _ => return None,
    };
    (1..=9999).contains(&moment.year()).then(|| moment.format(format).to_string())
}
