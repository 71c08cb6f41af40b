//! Standard SQL that DataFusion would misread or refuse, respelled in SQL that it reads rightly.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    CastKind, DataType, Expr, LimitClause, Query, SetExpr, Statement, UnaryOperator, Value, ValueWithSpan, Values,
    VisitMut, VisitorMut,
};

use crate::SqlError;

pub fn rewrite(statement: &mut Statement) -> Result<(), SqlError> {
    statement.visit(&mut Standard).break_value().map_or(Ok(()), Err)
}

struct Standard;

impl VisitorMut for Standard {
    type Break = SqlError;

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<SqlError> {
        // A number with an exponent is approximate, so it is a double and not a decimal.
        if let Expr::Value(ValueWithSpan { value: Value::Number(number, _), .. }) = expr
            && number.contains(['e', 'E'])
        {
            *expr = as_double(Expr::value(Value::SingleQuotedString(number.clone())));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<SqlError> {
        if let SetExpr::Values(values) = query.body.as_mut() {
            let_doubles_win(values);
        }
        fetch_as_limit(query).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }
}

fn fetch_as_limit(query: &mut Query) -> Result<(), SqlError> {
    let Some(fetch) = query.fetch.take() else { return Ok(()) };
    let offset = match query.limit_clause.take() {
        _ if fetch.with_ties || fetch.percent => return Err(SqlError::Unsupported("FETCH with TIES or PERCENT")),
        None => None,
        Some(LimitClause::LimitOffset { limit: None, offset, .. }) => offset,
        Some(_) => return Err(SqlError::Unsupported("FETCH together with LIMIT")),
    };
    let limit = fetch.quantity.unwrap_or_else(|| Expr::value(Value::Number("1".into(), false)));
    query.limit_clause = Some(LimitClause::LimitOffset { limit: Some(limit), offset, limit_by: Vec::new() });
    Ok(())
}

/// DataFusion settles the types of VALUES as it plans them, and would squeeze a double into a decimal beside it.
fn let_doubles_win(values: &mut Values) {
    let width = values.rows.first().map_or(0, |row| row.content.len());
    for column in 0..width {
        if values.rows.iter().any(|row| row.content.get(column).is_some_and(is_double)) {
            for cell in values.rows.iter_mut().filter_map(|row| row.content.get_mut(column)) {
                *cell = as_double(cell.clone());
            }
        }
    }
}

fn is_double(expr: &Expr) -> bool {
    match expr {
        Expr::Cast { data_type, .. } => {
            matches!(data_type, DataType::Double(_) | DataType::DoublePrecision | DataType::Float8)
        }
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } | Expr::Nested(expr) => is_double(expr),
        _ => false,
    }
}

fn as_double(expr: Expr) -> Expr {
    Expr::Cast {
        kind: CastKind::Cast,
        expr: Box::new(expr),
        data_type: DataType::DoublePrecision,
        array: false,
        format: None,
    }
}
