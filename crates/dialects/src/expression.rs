//! Renders expressions, refusing those whose meaning in the store is not Sluice's.

use arrow::datatypes::DataType;
use sluice_fragment::{Collation, Expr, Op, Scalar, Value, decimal_digits, is_binary, is_text};

use crate::pattern::Pattern;
use crate::statement::guard_marker;
use crate::syntax::{Binder, Rendered, Syntax, Term, comparison};
use crate::{Fidelity, Unsupported};

/// Terms are inlined, so nested projections could otherwise double a statement's size at each level.
const MAX_TERM_BYTES: usize = 1 << 20;

pub struct Renderer<'a> {
    pub syntax: &'static dyn Syntax,
    pub binder: Binder,
    /// The guarded columns' names and conditions.
    pub guards: Vec<(&'a str, String)>,
    parameters: &'a [Value],
}

impl<'a> Renderer<'a> {
    pub fn new(syntax: &'static dyn Syntax, parameters: &'a [Value]) -> Self {
        Self { syntax, parameters, binder: Binder::default(), guards: Vec::new() }
    }

    /// A filter's predicate. It may keep more rows than asked, and may be false where `expr` is unknown.
    pub fn condition(&mut self, expr: &Expr, input: &[Term<'a>]) -> Rendered<(String, Fidelity)> {
        match (expr.op(), expr.args.as_slice()) {
            (op @ (Op::And | Op::Or), args) => {
                let parts = args.iter().map(|arg| self.condition(arg, input)).collect::<Rendered<Vec<_>>>()?;
                let exact = parts.iter().all(|(_, fidelity)| *fidelity == Fidelity::Exact);
                let sql = connect(op, parts.into_iter().map(|(sql, _)| sql));
                Ok((sql, if exact { Fidelity::Exact } else { Fidelity::Superset }))
            }
            (Op::Like, [text, pattern]) => self.like(text, pattern, input),
            _ => {
                let exact = self.operand(expr, input)?.sql;
                let sql = match self.index_condition(expr, input) {
                    Some(indexable) => connect(Op::And, [indexable, exact]),
                    None => exact,
                };
                Ok((sql, Fidelity::Exact))
            }
        }
    }

    /// An expression that the store will compute with.
    pub fn operand(&mut self, expr: &Expr, input: &[Term<'a>]) -> Rendered<Term<'a>> {
        let term = self.term(expr, input)?;
        if !term.computable {
            return Err(Unsupported::operation("comparisons and functions", &term.data_type));
        }
        self.guard(&term)?;
        Ok(term)
    }

    /// An expression that may only be passed on.
    pub fn term(&mut self, expr: &Expr, input: &[Term<'a>]) -> Rendered<Term<'a>> {
        let data_type = &*expr.r#type;
        let term = match (expr.op(), expr.args.as_slice()) {
            (Op::Column, []) => input.get(expr.position()).ok_or(Unsupported::Malformed)?.clone(),
            (Op::Parameter, []) => {
                let value = self.parameters.get(expr.position()).ok_or(Unsupported::Malformed)?.scalar.as_ref();
                let sql = self.syntax.constant(value, data_type, &mut self.binder)?;
                Term { is_constant: true, ..Term::computed(sql, data_type, &[]) }
            }
            (op @ (Op::And | Op::Or), args) => {
                let parts = args.iter().map(|arg| Ok(self.operand(arg, input)?.sql)).collect::<Rendered<Vec<_>>>()?;
                Term::computed(connect(op, parts), data_type, &[])
            }
            (Op::Like, [text, pattern]) => match self.like(text, pattern, input)? {
                (sql, Fidelity::Exact) => Term::computed(sql, data_type, &[]),
                (_, Fidelity::Superset) => return Err(Unsupported::Inexact),
            },
            (op @ (Op::Not | Op::IsNull | Op::IsTrue), [arg]) => {
                let arg = self.operand(arg, input)?;
                let sql = match op {
                    Op::Not => format!("(NOT {})", arg.sql),
                    Op::IsNull => format!("({} IS NULL)", arg.sql),
                    _ => format!("({} IS TRUE)", arg.sql),
                };
                Term::computed(sql, data_type, &[&arg])
            }
            (Op::Case, [branches @ .., otherwise]) => self.case(branches, otherwise, data_type, input)?,
            // Arrow's layouts of text and of bytes are all one to a store.
            (Op::Widen, [arg]) if is_text(data_type) || is_binary(data_type) => self.term(arg, input)?,
            (Op::Widen, [arg]) => {
                let arg = self.operand(arg, input)?;
                Term::computed(self.syntax.widen(&arg, data_type)?, data_type, &[&arg])
            }
            (op @ (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Remainder), [left, right]) => {
                self.arithmetic(left, op, right, data_type, input)?
            }
            _ => {
                let (subject, op, others) = as_comparison(expr).ok_or(Unsupported::Malformed)?;
                self.compare(subject, op, others, input)?
            }
        };
        if term.sql.len() > MAX_TERM_BYTES { Err(Unsupported::TooLarge) } else { Ok(term) }
    }

    /// `term` in the form in which the store compares it as Sluice does, at least as far as `need`.
    pub fn comparable(&self, term: &Term, need: Collation) -> Rendered {
        if is_text(&term.data_type) { self.syntax.bytewise(term, need) } else { Ok(term.sql.clone()) }
    }

    fn guard(&mut self, term: &Term<'a>) -> Rendered<()> {
        if let Some(stored) = &term.stored
            && let Some(bad) = &stored.bad
            && !self.guards.iter().any(|(name, _)| *name == stored.column.name)
        {
            let condition = self.syntax.guard(bad, &guard_marker(self.guards.len()))?;
            self.guards.push((&stored.column.name, condition));
        }
        Ok(())
    }

    fn constant(&self, expr: &Expr) -> Option<&'a Scalar> {
        (expr.op() == Op::Parameter).then(|| self.parameters.get(expr.position())?.scalar.as_ref()).flatten()
    }

    fn compare(&mut self, left: &Expr, op: Op, rights: &[Expr], input: &[Term<'a>]) -> Rendered<Term<'a>> {
        if op == Op::In && left.r#type.is_floating() {
            // Sluice's IN tells negative zero from zero.
            return Err(Unsupported::operation("IN", &left.r#type));
        }
        let mut subject = self.operand(left, input)?;
        let others = rights.iter().map(|right| self.operand(right, input)).collect::<Rendered<Vec<_>>>()?;
        if rights.iter().any(|right| right.op() != Op::Parameter) {
            // The other side has a collation of its own, which must not win.
            subject.collation = Collation::Loose;
        }
        let is_equality = matches!(op, Op::Eq | Op::NotEq | Op::In);
        let need = if is_equality { Collation::ByteEquality } else { Collation::ByteOrder };
        let spelled: Vec<_> = others.iter().map(|other| other.sql.clone()).collect();
        let sql = comparison(&self.comparable(&subject, need)?, op, &spelled)?;
        Ok(Term::computed(format!("({sql})"), &DataType::Boolean, &[&subject]))
    }

    /// A condition that an index can answer and that holds wherever the comparison `expr` does.
    fn index_condition(&mut self, expr: &Expr, input: &[Term<'a>]) -> Option<String> {
        let (subject, op, others) = as_comparison(expr).filter(|(_, op, _)| *op != Op::NotEq)?;
        let stored = input.get(subject.position()).filter(|_| subject.op() == Op::Column)?.stored.as_ref()?;
        let values = others.iter().map(|other| self.constant(other)).collect::<Option<Vec<_>>>()?;
        self.syntax.index_condition(stored.column, op, &values, &mut self.binder)
    }

    fn like(&mut self, text: &Expr, pattern: &Expr, input: &[Term<'a>]) -> Rendered<(String, Fidelity)> {
        let text = self.operand(text, input)?;
        let pattern = match self.constant(pattern) {
            Some(Scalar::Text(pattern)) if !pattern.contains('\0') => Pattern::parse(pattern),
            _ => None,
        };
        self.syntax.like(&text, &pattern.ok_or(Unsupported::Constant(DataType::Utf8))?, &mut self.binder)
    }

    fn case(
        &mut self,
        branches: &[Expr],
        otherwise: &Expr,
        data_type: &DataType,
        input: &[Term<'a>],
    ) -> Rendered<Term<'a>> {
        let mut sql = String::from("CASE");
        let mut results = Vec::new();
        for branch in branches.chunks(2) {
            let [when, then] = branch else { return Err(Unsupported::Malformed) };
            let (when, then) = (self.operand(when, input)?, self.operand(then, input)?);
            sql += &format!(" WHEN {} THEN {}", when.sql, then.sql);
            results.push(then);
        }
        let otherwise = self.operand(otherwise, input)?;
        sql += &format!(" ELSE {} END", otherwise.sql);
        results.push(otherwise);
        Ok(Term::computed(sql, data_type, &results.iter().collect::<Vec<_>>()))
    }

    fn arithmetic(
        &mut self,
        left: &Expr,
        op: Op,
        right: &Expr,
        result: &DataType,
        input: &[Term<'a>],
    ) -> Rendered<Term<'a>> {
        if matches!(op, Op::Divide | Op::Remainder) {
            // Some stores answer NULL for a zero divisor, and -1 can overflow.
            let cannot_fail = matches!(self.constant(right), Some(Scalar::Int(divisor)) if !matches!(divisor, 0 | -1));
            if !(result.is_signed_integer() && cannot_fail) {
                return Err(Unsupported::operation("division", result));
            }
        } else if decimal_digits(result).is_none() {
            return Err(Unsupported::operation("arithmetic", result));
        }
        let (left, right) = (self.operand(left, input)?, self.operand(right, input)?);
        let sql = self.syntax.arithmetic(op, &left.sql, &right.sql, result)?;
        Ok(Term::computed(sql, result, &[&left, &right]))
    }
}

fn connect(op: Op, parts: impl IntoIterator<Item = String>) -> String {
    format!("({})", parts.into_iter().collect::<Vec<_>>().join(if op == Op::And { " AND " } else { " OR " }))
}

/// A comparison's subject, operator and other sides, turned so that a constant is not the subject.
fn as_comparison(expr: &Expr) -> Option<(&Expr, Op, &[Expr])> {
    match (expr.op(), expr.args.as_slice()) {
        (Op::In, [subject, others @ ..]) => Some((subject, Op::In, others)),
        (op @ (Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq), [left, right]) => {
            Some(if left.op() == Op::Parameter {
                (right, op.mirrored(), std::slice::from_ref(left))
            } else {
                (left, op, std::slice::from_ref(right))
            })
        }
        _ => None,
    }
}
