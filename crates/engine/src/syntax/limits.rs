//! The sizes past which a statement is refused, before planning can recurse too deep or multiply it too often.

use std::collections::HashMap;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{BinaryOperator, Expr, ObjectName, Query, Select, Statement, Visit, Visitor};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::flow;
use crate::SqlError;

const MAX_BYTES: usize = 1 << 20;

/// Parentheses, subqueries, CASE and NOT.
pub const MAX_NESTING: usize = 100;

/// The parser builds a chain of operators without recursing, but dropping the chain recurses.
const MAX_WORDS: usize = 100_000;

const MAX_CONDITION_CHAIN: usize = 1000;
const MAX_VALUE_CHAIN: usize = 128;
const MAX_JOINED: usize = 64;
const MAX_COPIES: usize = 4096;

/// These count a WITH query once for each use.
const MAX_SELECTS: usize = 1000;
const MAX_WEIGHT: usize = 1_000_000;

fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), SqlError> {
    if count > limit { Err(SqlError::TooLarge { limit, what }) } else { Ok(()) }
}

pub fn check_text(sql: &str) -> Result<(), SqlError> {
    at_most(sql.len(), MAX_BYTES, "bytes")
}

pub fn check_tokens(tokens: &[TokenWithSpan]) -> Result<(), SqlError> {
    let (mut words, mut depth, mut negations) = (0, 0_usize, 0);
    for token in tokens.iter().map(|token| &token.token).filter(|token| !matches!(token, Token::Whitespace(_))) {
        let keyword = if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword };
        negations = if keyword == Keyword::NOT { negations + 1 } else { 0 };
        match (token, keyword) {
            (Token::LParen, _) | (_, Keyword::CASE) => depth += 1,
            (Token::RParen, _) | (_, Keyword::END) => depth = depth.saturating_sub(1),
            (Token::Comma | Token::Number(..) | Token::SingleQuotedString(_) | Token::Placeholder(_), _) => {}
            _ => words += 1,
        }
        // At its own limit, the parser would take CASE or NOT for a name and report something else.
        at_most(depth + negations, MAX_NESTING, "levels of nesting")?;
    }
    at_most(words, MAX_WORDS, "words and operators")
}

/// Returns the statement's weight: about how many expressions its plan will have.
pub fn check_tree(statement: &Statement) -> Result<usize, SqlError> {
    let mut walk = Walk::default();
    statement.visit(&mut walk).break_value().map_or(Ok(walk.size.weight), Err)
}

#[derive(Clone, Copy, Default)]
struct Size {
    weight: usize,
    selects: usize,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Place {
    conditions: usize,
    values: usize,
    /// How many times planning will repeat it.
    copies: usize,
}

#[derive(Default)]
struct Walk {
    size: Size,
    places: Vec<Place>,
    /// The WITH queries that have not been left yet, by address: each one's name, and the size on entering it.
    open: HashMap<usize, (String, Size)>,
    with_queries: HashMap<String, Size>,
}

impl Walk {
    fn place(&self) -> Place {
        self.places.last().copied().unwrap_or(Place { conditions: 0, values: 0, copies: 1 })
    }

    fn grow(&mut self, by: Size) -> Result<(), SqlError> {
        self.size.weight += by.weight * self.place().copies;
        self.size.selects += by.selects;
        at_most(self.size.selects, MAX_SELECTS, "SELECTs")?;
        at_most(self.size.weight, MAX_WEIGHT, "expressions once it is expanded")
    }

    fn enter(&mut self, expr: &Expr) -> Result<(), SqlError> {
        self.grow(Size { weight: 1, selects: 0 })?;
        let mut place = self.place();
        match expr {
            Expr::BinaryOp { op: BinaryOperator::And | BinaryOperator::Or, .. } => place.conditions += 1,
            _ => place.values += 1,
        }
        place.copies *= match expr {
            Expr::InSubquery { negated: true, .. } | Expr::AnyOp { .. } | Expr::AllOp { .. } => 4,
            Expr::Subquery(_)
            | Expr::InSubquery { .. }
            | Expr::Exists { .. }
            | Expr::Between { .. }
            | Expr::Tuple(_) => 2,
            Expr::Function(call) if repeats_its_arguments(&call.name) => 2,
            _ => 1,
        };
        self.places.push(place);
        at_most(place.conditions, MAX_CONDITION_CHAIN, "ANDs and ORs in one chain; use IN for a long list of values")?;
        at_most(place.values, MAX_VALUE_CHAIN, "operators in one chain")?;
        at_most(place.copies, MAX_COPIES, "copies of one expression, from nested subqueries, BETWEEN or coalesce")
    }
}

fn repeats_its_arguments(function: &ObjectName) -> bool {
    matches!(function.to_string().to_lowercase().as_str(), "coalesce" | "nvl" | "nvl2" | "ifnull")
}

fn address(query: &Query) -> usize {
    std::ptr::from_ref(query).addr()
}

impl Visitor for Walk {
    type Break = SqlError;

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<SqlError> {
        flow(self.enter(expr))
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<SqlError> {
        self.places.pop();
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<SqlError> {
        self.open.entry(address(query)).and_modify(|(_, before)| *before = self.size);
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            self.open.insert(address(&cte.query), (cte.alias.name.value.to_lowercase(), Size::default()));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<SqlError> {
        if let Some((name, before)) = self.open.remove(&address(query)) {
            let size = Size { weight: self.size.weight - before.weight, selects: self.size.selects - before.selects };
            self.with_queries.insert(name, size);
            self.size = before;
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &Select) -> ControlFlow<SqlError> {
        let tables: usize = select.from.iter().map(|from| 1 + from.joins.len()).sum();
        flow(
            at_most(tables, MAX_JOINED, "tables in one FROM")
                .and(self.grow(Size { weight: tables * tables, selects: 1 })),
        )
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<SqlError> {
        let name = name.0.last().and_then(|part| part.as_ident()).map(|ident| ident.value.to_lowercase());
        flow(self.grow(name.and_then(|name| self.with_queries.get(&name).copied()).unwrap_or_default()))
    }
}
