//! A fragment's expressions as DataFusion's, so that a file is filtered by the same code as everything else.

use datafusion::common::{Result, internal_datafusion_err};
use datafusion::logical_expr::{Case, Expr as Logical, Operator, binary_expr, cast, ident, lit};
use sluice_engine::{checked, from_value};
use sluice_fragment::{Column, Expr, Op, Value};

pub fn to_logical(expr: &Expr, input: &[&Column], parameters: &[Value]) -> Result<Logical> {
    let malformed = || internal_datafusion_err!("a fragment's expression is malformed");
    let args = expr.args.iter().map(|arg| to_logical(arg, input, parameters)).collect::<Result<Vec<_>>>()?;
    let mut args = args.into_iter();
    let mut next = || args.next().ok_or_else(malformed);
    let operator = match expr.op() {
        Op::Column => return Ok(ident(&input.get(expr.position()).ok_or_else(malformed)?.name)),
        Op::Parameter => {
            return Ok(lit(from_value(parameters.get(expr.position()).ok_or_else(malformed)?, &expr.r#type)?));
        }
        Op::And => return args.reduce(Logical::and).ok_or_else(malformed),
        Op::Or => return args.reduce(Logical::or).ok_or_else(malformed),
        Op::Not => return Ok(!next()?),
        Op::IsNull => return Ok(next()?.is_null()),
        Op::IsTrue => return Ok(next()?.is_true()),
        Op::In => return Ok(next()?.in_list(args.collect(), false)),
        Op::Like => return Ok(next()?.like(next()?)),
        Op::Widen => return Ok(cast(next()?, expr.r#type.0.clone())),
        Op::Case => {
            let branches =
                (0..expr.args.len() / 2).map(|_| Ok((next()?.into(), next()?.into()))).collect::<Result<_>>()?;
            return Ok(Logical::Case(Case::new(None, branches, Some(next()?.into()))));
        }
        Op::Eq => Operator::Eq,
        Op::NotEq => Operator::NotEq,
        Op::Lt => Operator::Lt,
        Op::LtEq => Operator::LtEq,
        Op::Gt => Operator::Gt,
        Op::GtEq => Operator::GtEq,
        Op::Add => Operator::Plus,
        Op::Subtract => Operator::Minus,
        Op::Multiply => Operator::Multiply,
        Op::Divide => Operator::Divide,
        Op::Remainder => Operator::Modulo,
    };
    let build = if expr.r#type.is_numeric() { checked } else { binary_expr };
    Ok(build(next()?, operator, next()?))
}
