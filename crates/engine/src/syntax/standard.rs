//! Standard SQL that DataFusion would misread or refuse, respelled in SQL that it reads rightly.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::helpers::attached_token::AttachedToken;
use datafusion::sql::sqlparser::ast::{
    BinaryOperator, CaseWhen, CharacterLength, DataType, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArguments, Ident, LimitClause, NamedWindowDefinition, NamedWindowExpr, Query, Select, SelectItem, SetExpr,
    Statement, TypedString, UnaryOperator, Value, ValueWithSpan, Values, VisitMut, VisitorMut, WindowSpec, WindowType,
};

use super::build::{binary, call, cast, not, number, take};
use super::{Name, flow};
use crate::SqlError;

pub fn rewrite(statement: &mut Statement) -> Result<(), SqlError> {
    statement.visit(&mut Standard::default()).break_value().map_or(Ok(()), Err)
}

#[derive(Default)]
struct Standard {
    /// The WINDOW clause of each enclosing query and SELECT.
    windows: Vec<Vec<NamedWindowDefinition>>,
}

impl VisitorMut for Standard {
    type Break = SqlError;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<SqlError> {
        self.windows.push(query.body.as_select().map(|select| select.named_window.clone()).unwrap_or_default());
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<SqlError> {
        // Grouping by the alias of an integer would be taken for grouping by that position.
        for item in &mut select.projection {
            if let SelectItem::ExprWithAlias { expr, .. } = item
                && matches!(expr, Expr::Value(ValueWithSpan { value: Value::Number(digits, _), .. }) if digits.parse::<i64>().is_ok())
            {
                *expr = cast(take(expr), DataType::BigInt(None));
            }
        }
        select.selection.iter_mut().for_each(as_condition);
        // Every use of a named window is spelled out, so DataFusion need not see the names.
        self.windows.push(std::mem::take(&mut select.named_window));
        ControlFlow::Continue(())
    }

    fn post_visit_select(&mut self, _: &mut Select) -> ControlFlow<SqlError> {
        self.windows.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<SqlError> {
        let Expr::Function(Function { over: Some(over), .. }) = expr else { return ControlFlow::Continue(()) };
        let written = match over {
            WindowType::WindowSpec(written) => written.clone(),
            WindowType::NamedWindow(name) => based_on(name),
        };
        flow(
            spelled_out(written, self.windows.last().map_or(&[], Vec::as_slice))
                .map(|window| *over = WindowType::WindowSpec(window)),
        )
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<SqlError> {
        flow(respelled(take(expr)).map(|standard| *expr = standard))
    }

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<SqlError> {
        self.windows.pop();
        if let SetExpr::Values(values) = query.body.as_mut() {
            unify_columns(values);
        }
        flow(fetch_as_limit(query))
    }
}

fn respelled(expr: Expr) -> Result<Expr, SqlError> {
    Ok(match expr {
        // A number with an exponent is approximate, so it is a double and not a decimal.
        Expr::Value(ValueWithSpan { value: Value::Number(digits, _), .. }) if digits.contains(['e', 'E']) => {
            if digits.parse().is_ok_and(f64::is_infinite) {
                return Err(SqlError::Syntax(format!("{digits} would overflow a double")));
            }
            cast(Expr::value(Value::SingleQuotedString(digits)), DataType::DoublePrecision)
        }
        Expr::Cast { ref data_type, .. } if let Some(length) = text_length(data_type) => {
            call("left", vec![expr, number(length)])
        }
        // DataFusion's ranks are unsigned, and mixing them with signed integers would make decimals.
        Expr::Function(Function { ref name, over: Some(_), .. })
            if matches!(name.to_string().to_lowercase().as_str(), "row_number" | "rank" | "dense_rank" | "ntile") =>
        {
            cast(expr, DataType::BigInt(None))
        }
        Expr::AnyOp { left, compare_op: BinaryOperator::Eq, ref right, .. }
            if let Expr::Array(array) = right.as_ref()
                && !array.elem.is_empty() =>
        {
            Expr::InList { expr: left, list: array.elem.clone(), negated: false }
        }
        // DataFusion's search of an array is never unknown.
        Expr::AnyOp { left, compare_op: BinaryOperator::Eq, right, is_some }
            if !matches!(*right, Expr::Subquery(_)) =>
        {
            let has_null =
                Expr::IsNotNull(Box::new(call("array_position", vec![*right.clone(), Expr::value(Value::Null)])));
            let found = Expr::AnyOp { left, compare_op: BinaryOperator::Eq, right, is_some };
            binary(
                found,
                BinaryOperator::Or,
                binary(has_null, BinaryOperator::And, cast(Expr::value(Value::Null), DataType::Boolean)),
            )
        }
        Expr::Function(ref function) if let Some([a, b]) = arguments(function, "mod") => {
            binary(a.clone(), BinaryOperator::Modulo, b.clone())
        }
        // DataFusion's coalesce cannot read a text as a timestamp, but its CASE can.
        Expr::Function(ref function)
            if let Some([value, fallback @ Expr::Value(text)]) = arguments(function, "coalesce")
                && is_moment(&text.value) =>
        {
            let when = CaseWhen { condition: Expr::IsNotNull(Box::new(value.clone())), result: value.clone() };
            let (case_token, end_token) = (AttachedToken::empty(), AttachedToken::empty());
            Expr::Case {
                case_token,
                end_token,
                operand: None,
                conditions: vec![when],
                else_result: Some(Box::new(fallback.clone())),
            }
        }
        Expr::AtTimeZone { timestamp, time_zone } => call("timezone", vec![*time_zone, *timestamp]),
        // DataFusion would copy PostgreSQL's patterns out as text, and read MySQL's %M as the minute.
        Expr::Function(ref function)
            if let Some([_, Expr::Value(ValueWithSpan { value: Value::SingleQuotedString(format), .. })]) =
                arguments(function, "to_char")
                && !format.contains('%')
                && !matches!(format.as_str(), "pretty" | "ISO8601") =>
        {
            return Err(SqlError::Unsupported("this format of to_char (write it as for strftime, such as '%Y-%m-%d')"));
        }
        Expr::Function(ref function) if arguments(function, "date_format").is_some() => {
            return Err(SqlError::Unsupported("date_format (use to_char with a strftime format, such as '%Y-%m-%d')"));
        }
        // DataFusion would take the pattern for a plain regular expression.
        Expr::SimilarTo { .. } => return Err(SqlError::Unsupported("SIMILAR TO (use LIKE or ~)")),
        Expr::Collate { .. } => return Err(SqlError::Unsupported("COLLATE (text always compares by bytes)")),
        // DataFusion compares rows as structs, in which NULL equals NULL.
        Expr::BinaryOp { ref left, ref op, ref right } if let Some(compared) = rows_compared(left, op, right) => {
            compared
        }
        Expr::InList { expr: ref row, ref list, negated } if let Some(found) = row_in(row, list) => {
            if negated {
                not(found)
            } else {
                found
            }
        }
        other => other,
    })
}

/// Lets a column stand as a condition even if it is an integer, as MySQL's BOOLEAN is.
fn as_condition(expr: &mut Expr) {
    match expr {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) => *expr = cast(take(expr), DataType::Boolean),
        Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Not, expr: inner } => as_condition(inner),
        Expr::BinaryOp { left, op: BinaryOperator::And | BinaryOperator::Or, right } => {
            as_condition(left);
            as_condition(right);
        }
        _ => {}
    }
}

/// The two arguments of a call of `name`.
fn arguments<'a>(function: &'a Function, name: &str) -> Option<[&'a Expr; 2]> {
    let FunctionArguments::List(list) = &function.args else { return None };
    match &list.args[..] {
        [FunctionArg::Unnamed(FunctionArgExpr::Expr(a)), FunctionArg::Unnamed(FunctionArgExpr::Expr(b))] => {
            function.name.to_string().eq_ignore_ascii_case(name).then_some([a, b])
        }
        _ => None,
    }
}

fn is_moment(value: &Value) -> bool {
    matches!(value, Value::SingleQuotedString(text) if matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]))
}

fn text_length(data_type: &DataType) -> Option<u64> {
    use DataType::{Char, Character, CharacterVarying, Varchar};
    match data_type {
        Varchar(Some(length)) | Char(Some(length)) | Character(Some(length)) | CharacterVarying(Some(length)) => {
            match length {
                CharacterLength::IntegerLength { length, .. } => Some(*length),
                CharacterLength::Max => None,
            }
        }
        _ => None,
    }
}

fn rows_compared(left: &Expr, op: &BinaryOperator, right: &Expr) -> Option<Expr> {
    use BinaryOperator::{And, Eq, Gt, GtEq, Lt, LtEq, NotEq, Or};
    let (Expr::Tuple(left), Expr::Tuple(right)) = (left, right) else { return None };
    let mut pairs = left.iter().cloned().zip(right.iter().cloned()).rev();
    let (a, b) =
        pairs.next().filter(|_| left.len() == right.len() && matches!(op, Eq | NotEq | Lt | LtEq | Gt | GtEq))?;
    let earlier = |rest: Expr, (a, b): (Expr, Expr)| {
        let test = |op| binary(a.clone(), op, b.clone());
        match op {
            Eq => binary(test(Eq), And, rest),
            NotEq => binary(test(NotEq), Or, rest),
            _ => binary(test(if matches!(op, Lt | LtEq) { Lt } else { Gt }), Or, binary(test(Eq), And, rest)),
        }
    };
    Some(pairs.fold(binary(a, op.clone(), b), earlier))
}

/// A balanced tree of ORs, so that a long list does not nest deeply.
fn row_in(row: &Expr, list: &[Expr]) -> Option<Expr> {
    match list.split_at(list.len() / 2) {
        ([], only) => rows_compared(row, &BinaryOperator::Eq, only.first()?),
        (first, second) => Some(binary(row_in(row, first)?, BinaryOperator::Or, row_in(row, second)?)),
    }
}

fn based_on(name: &Ident) -> WindowSpec {
    WindowSpec { window_name: Some(name.clone()), partition_by: Vec::new(), order_by: Vec::new(), window_frame: None }
}

/// `window` with the clauses of the named window that it builds on, which DataFusion would drop.
fn spelled_out(window: WindowSpec, named: &[NamedWindowDefinition]) -> Result<WindowSpec, SqlError> {
    let Some(name) = &window.window_name else { return Ok(window) };
    let position = named.iter().position(|other| Name::from(name).could_mean(&other.0.value));
    let position = position.ok_or_else(|| SqlError::Syntax(format!("there is no window named {name}")))?;
    let base = match &named[position].1 {
        NamedWindowExpr::WindowSpec(base) => base.clone(),
        NamedWindowExpr::NamedWindow(other) => based_on(other),
    };
    let base = spelled_out(base, &named[..position])?;
    Ok(WindowSpec {
        window_name: None,
        partition_by: [base.partition_by, window.partition_by].concat(),
        order_by: [base.order_by, window.order_by].concat(),
        window_frame: window.window_frame.or(base.window_frame),
    })
}

fn fetch_as_limit(query: &mut Query) -> Result<(), SqlError> {
    let Some(fetch) = query.fetch.take() else { return Ok(()) };
    let offset = match query.limit_clause.take() {
        _ if fetch.with_ties || fetch.percent => return Err(SqlError::Unsupported("FETCH with TIES or PERCENT")),
        None => None,
        Some(LimitClause::LimitOffset { limit: None, offset, .. }) => offset,
        Some(_) => return Err(SqlError::Unsupported("FETCH together with LIMIT")),
    };
    let limit = Some(fetch.quantity.unwrap_or_else(|| number(1)));
    query.limit_clause = Some(LimitClause::LimitOffset { limit, offset, limit_by: Vec::new() });
    Ok(())
}

/// DataFusion settles the types of VALUES as it plans them. It would squeeze a double into a decimal beside it, and a
/// timestamp beside a date into nanoseconds.
fn unify_columns(values: &mut Values) {
    let width = values.rows.first().map_or(0, |row| row.content.len());
    for column in 0..width {
        let widest = values.rows.iter().find_map(|row| wide_type(row.content.get(column)?)).cloned();
        for (cell, data_type) in
            values.rows.iter_mut().filter_map(|row| row.content.get_mut(column)).zip(widest.iter().cycle())
        {
            *cell = cast(take(cell), data_type.clone());
        }
    }
}

fn wide_type(expr: &Expr) -> Option<&DataType> {
    use DataType::{Double, DoublePrecision, Float8, Timestamp};
    match expr {
        Expr::Cast { data_type, .. } | Expr::TypedString(TypedString { data_type, .. }) => {
            Some(data_type).filter(|_| matches!(data_type, Double(_) | DoublePrecision | Float8 | Timestamp(None, _)))
        }
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } | Expr::Nested(expr) => wide_type(expr),
        _ => None,
    }
}
