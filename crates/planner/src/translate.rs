//! DataFusion's expressions in the fragment form. Whatever has no such form stays local.

use arrow::datatypes::DataType;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::utils::split_binary;
use datafusion::logical_expr::{BinaryExpr, Case, Expr as Logical, ExprSchemable, Like, Operator};
use sluice_dialects::Unsupported;
use sluice_engine::{behind_opaque, checked_operator, is_widening, to_value};
use sluice_fragment::{Expr, Op, Value};

/// These keep a statement within what every store's parser takes, with each constant sent up to three times.
const MAX_DEPTH: usize = 32;
const MAX_OPERANDS: usize = 400;
const MAX_PARAMETERS: usize = 10_000;

/// Why some work stays local.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Local {
    #[error("{0} is not on the allow-list")]
    NotListed(String),
    #[error("the work beneath it stays local")]
    Beneath,
    #[error(transparent)]
    Store(#[from] Unsupported),
}

impl Local {
    pub fn not_listed(what: impl ToString) -> Self {
        Self::NotListed(what.to_string())
    }
}

pub struct Translator<'a> {
    /// The columns of the relation that the expressions are over.
    pub input: &'a DFSchema,
    pub parameters: &'a mut Vec<Value>,
}

impl Translator<'_> {
    pub fn translate(&mut self, expr: &Logical) -> Result<Expr, Local> {
        self.nested(expr, 0)
    }

    fn nested(&mut self, expr: &Logical, depth: usize) -> Result<Expr, Local> {
        if depth > MAX_DEPTH {
            return Err(Unsupported::TooLarge.into());
        }
        let input = self.input;
        let type_of = |expr: &Logical| expr.get_type(input).map_err(|_| Local::not_listed(expr.variant_name()));
        let mut args =
            |args: &[&Logical]| args.iter().map(|arg| self.nested(arg, depth + 1)).collect::<Result<Vec<_>, _>>();
        Ok(match expr {
            Logical::Alias(alias) => self.nested(&alias.expr, depth)?,
            Logical::Column(column) => {
                Expr::column(input.maybe_index_of_column(column).ok_or(Local::Beneath)?, type_of(expr)?)
            }
            Logical::Literal(constant, _) => self.parameter(constant)?,
            Logical::BinaryExpr(BinaryExpr { op: op @ (Operator::And | Operator::Or), .. }) => {
                let operands = split_binary(expr, *op);
                if operands.len() > MAX_OPERANDS {
                    return Err(Unsupported::TooLarge.into());
                }
                Expr::predicate(if *op == Operator::And { Op::And } else { Op::Or }, args(&operands)?)
            }
            Logical::BinaryExpr(BinaryExpr {
                left,
                op: op @ (Operator::IsDistinctFrom | Operator::IsNotDistinctFrom),
                right,
            }) => {
                let sides = args(&[left, right])?;
                let both_null =
                    Expr::predicate(Op::And, sides.iter().map(|side| unary(Op::IsNull, side.clone())).collect());
                let same = Expr::predicate(Op::Or, vec![unary(Op::IsTrue, Expr::predicate(Op::Eq, sides)), both_null]);
                negated_if(*op == Operator::IsDistinctFrom, same)
            }
            Logical::BinaryExpr(BinaryExpr { left, op, right }) => {
                if op.is_numerical_operators() {
                    return Err(Local::not_listed("arithmetic on dates and times"));
                }
                Expr::predicate(operator(*op)?, args(&[left, right])?)
            }
            Logical::ScalarFunction(call) => match (checked_operator(call), call.args.as_slice()) {
                (Some(op), [left, right]) => Expr::call(operator(op)?, type_of(expr)?, args(&[left, right])?),
                _ if let Some(hidden) = behind_opaque(call) => self.nested(hidden, depth)?,
                _ => return Err(Local::not_listed(format!("the function {}", call.name()))),
            },
            Logical::Not(arg) => Expr::predicate(Op::Not, args(&[arg])?),
            Logical::IsNull(arg) | Logical::IsUnknown(arg) => Expr::predicate(Op::IsNull, args(&[arg])?),
            Logical::IsNotNull(arg) | Logical::IsNotUnknown(arg) => {
                unary(Op::Not, Expr::predicate(Op::IsNull, args(&[arg])?))
            }
            Logical::IsTrue(arg) | Logical::IsNotTrue(arg) => {
                negated_if(matches!(expr, Logical::IsNotTrue(_)), Expr::predicate(Op::IsTrue, args(&[arg])?))
            }
            Logical::IsFalse(arg) | Logical::IsNotFalse(arg) => {
                let is_false = unary(Op::IsTrue, Expr::predicate(Op::Not, args(&[arg])?));
                negated_if(matches!(expr, Logical::IsNotFalse(_)), is_false)
            }
            Logical::InList(list)
                if !list.list.is_empty() && list.list.iter().all(|item| item.as_literal().is_some()) =>
            {
                let operands: Vec<_> = [list.expr.as_ref()].into_iter().chain(&list.list).collect();
                negated_if(list.negated, Expr::predicate(Op::In, args(&operands)?))
            }
            Logical::Like(Like { negated, expr, pattern, escape_char: None, case_insensitive: false }) => {
                negated_if(*negated, Expr::predicate(Op::Like, args(&[expr, pattern])?))
            }
            Logical::Like(_) => return Err(Local::not_listed("ILIKE")),
            Logical::Case(case) => self.case(case, type_of(expr)?, depth + 1)?,
            Logical::Cast(cast) => match (type_of(&cast.expr)?, type_of(expr)?) {
                (from, to) if from == to => self.nested(&cast.expr, depth)?,
                (from, to) if is_widening(&from, &to) => Expr::call(Op::Widen, to, args(&[&cast.expr])?),
                (from, to) => return Err(Local::not_listed(format!("a cast from {from} to {to}"))),
            },
            other => return Err(Local::not_listed(other.variant_name())),
        })
    }

    fn case(&mut self, case: &Case, data_type: DataType, depth: usize) -> Result<Expr, Local> {
        let subject = case.expr.as_ref().map(|subject| self.nested(subject, depth)).transpose()?;
        let mut args = Vec::new();
        for (when, then) in &case.when_then_expr {
            let when = self.nested(when, depth)?;
            args.push(match &subject {
                Some(subject) => Expr::predicate(Op::Eq, vec![subject.clone(), when]),
                None => when,
            });
            args.push(self.nested(then, depth)?);
        }
        args.push(match &case.else_expr {
            Some(otherwise) => self.nested(otherwise, depth)?,
            None => self.bind(Value::default(), data_type.clone())?,
        });
        Ok(Expr::call(Op::Case, data_type, args))
    }

    fn parameter(&mut self, constant: &ScalarValue) -> Result<Expr, Local> {
        let value = to_value(constant).ok_or_else(|| Unsupported::Constant(constant.data_type()))?;
        self.bind(value, constant.data_type())
    }

    fn bind(&mut self, value: Value, data_type: DataType) -> Result<Expr, Local> {
        if self.parameters.len() == MAX_PARAMETERS {
            return Err(Unsupported::TooLarge.into());
        }
        self.parameters.push(value);
        Ok(Expr::parameter(self.parameters.len() - 1, data_type))
    }
}

fn operator(op: Operator) -> Result<Op, Local> {
    Ok(match op {
        Operator::Eq => Op::Eq,
        Operator::NotEq => Op::NotEq,
        Operator::Lt => Op::Lt,
        Operator::LtEq => Op::LtEq,
        Operator::Gt => Op::Gt,
        Operator::GtEq => Op::GtEq,
        Operator::Plus => Op::Add,
        Operator::Minus => Op::Subtract,
        Operator::Multiply => Op::Multiply,
        Operator::Divide => Op::Divide,
        Operator::Modulo => Op::Remainder,
        other => return Err(Local::not_listed(format!("the operator {other}"))),
    })
}

fn unary(op: Op, arg: Expr) -> Expr {
    Expr::predicate(op, vec![arg])
}

fn negated_if(negated: bool, predicate: Expr) -> Expr {
    if negated { unary(Op::Not, predicate) } else { predicate }
}
