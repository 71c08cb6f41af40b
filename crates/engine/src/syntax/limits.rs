//! The sizes past which a statement is refused. Planning recurses over its tree, so depth is bounded before that.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{Expr, Select, Statement, TableFactor, Visit, Visitor};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use crate::SqlError;

const MAX_BYTES: usize = 1 << 20;

/// Parentheses, subqueries and the like.
pub const MAX_NESTING: usize = 100;

/// The parser builds a chain of operators without recursing, but dropping the chain recurses.
const MAX_WORDS: usize = 100_000;

const MAX_CHAIN: usize = 1000;
const MAX_SELECTS: usize = 1000;
const MAX_TABLES: usize = 1000;

fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), SqlError> {
    if count > limit { Err(SqlError::TooLarge { limit, what }) } else { Ok(()) }
}

pub fn check_text(sql: &str) -> Result<(), SqlError> {
    at_most(sql.len(), MAX_BYTES, "bytes")
}

pub fn check_tokens(tokens: &[TokenWithSpan]) -> Result<(), SqlError> {
    use Token::{Comma, LParen, Number, Placeholder, RParen, SingleQuotedString, Whitespace};
    let is_list_part = |token: &Token| {
        matches!(token, Whitespace(_) | Comma | LParen | RParen | Number(..) | SingleQuotedString(_) | Placeholder(_))
    };
    at_most(tokens.iter().filter(|token| !is_list_part(&token.token)).count(), MAX_WORDS, "words and operators")
}

pub fn check_tree(statement: &Statement) -> Result<(), SqlError> {
    statement.visit(&mut Counts::default()).break_value().map_or(Ok(()), Err)
}

#[derive(Default)]
struct Counts {
    depth: usize,
    selects: usize,
    tables: usize,
}

fn count(counter: &mut usize, limit: usize, what: &'static str) -> ControlFlow<SqlError> {
    *counter += 1;
    at_most(*counter, limit, what).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
}

impl Visitor for Counts {
    type Break = SqlError;

    fn pre_visit_expr(&mut self, _: &Expr) -> ControlFlow<SqlError> {
        count(&mut self.depth, MAX_CHAIN, "operators in one chain; use IN for a long list of values")
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<SqlError> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, _: &Select) -> ControlFlow<SqlError> {
        count(&mut self.selects, MAX_SELECTS, "SELECTs")
    }

    fn pre_visit_table_factor(&mut self, _: &TableFactor) -> ControlFlow<SqlError> {
        count(&mut self.tables, MAX_TABLES, "tables")
    }
}
