//! From SQL text to a statement that DataFusion can plan.

mod build;
mod limits;
mod name;
mod outputs;
mod precedence;
mod resolve;
mod scope;
mod standard;

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::logical_expr::TableSource;
use datafusion::sql::sqlparser::ast::{Statement, visit_relations};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

pub use limits::MAX_NESTING;
pub use name::Name;

use crate::SqlError;
use crate::context::Sources;

const SHOW_TABLES: &str = "SELECT * FROM information_schema.tables";

/// Finds the tables that a statement names.
pub trait Tables {
    type Error: From<SqlError>;

    fn find(&mut self, name: &[Name]) -> Result<Arc<dyn TableSource>, Self::Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Run,
    Explain,
    ExplainAnalyze,
}

/// One statement that only reads.
#[derive(Clone, Debug)]
pub struct Parsed {
    statement: Statement,
    pub mode: Mode,
    pub parameter_count: usize,
    /// About how many expressions its plan will have.
    pub weight: usize,
}

pub fn parse(sql: &str) -> Result<Parsed, SqlError> {
    limits::check_text(sql)?;
    let mut tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location().map_err(ParserError::from)?;
    limits::check_tokens(&tokens)?;
    let parameter_count = number_parameters(&mut tokens)?;
    // One level of nesting can take the parser several steps.
    let parser = Parser::new(&GenericDialect).with_recursion_limit(3 * MAX_NESTING);
    let statements = parser.with_tokens_with_locations(tokens).parse_statements()?;
    let [mut statement] = statements.try_into().map_err(|all: Vec<_>| SqlError::NotOneStatement(all.len()))?;
    let weight = limits::check_tree(&statement)?;
    precedence::restore(&mut statement);
    let (statement, mode) = match statement {
        Statement::Explain { options: Some(_), .. } | Statement::Explain { format: Some(_), .. } => {
            return Err(SqlError::Unsupported("an EXPLAIN option other than ANALYZE"));
        }
        Statement::Explain { statement, analyze: true, .. } => (*statement, Mode::ExplainAnalyze),
        Statement::Explain { statement, .. } => (*statement, Mode::Explain),
        other => (other, Mode::Run),
    };
    match statement {
        Statement::Query(_) | Statement::ExplainTable { .. } => Ok(Parsed { statement, mode, parameter_count, weight }),
        Statement::ShowTables { .. } if statement.to_string() == "SHOW TABLES" => {
            Ok(Parsed { mode, ..parse(SHOW_TABLES)? })
        }
        Statement::ShowTables { .. } => Err(SqlError::Unsupported("SHOW TABLES with a clause")),
        _ => Err(SqlError::NotAQuery),
    }
}

impl Parsed {
    /// Every name that may be a table's. Some may be a WITH query's or a function's instead.
    pub fn table_names(&self) -> Vec<Vec<Name>> {
        let mut names = Vec::new();
        let ControlFlow::<std::convert::Infallible>::Continue(()) = visit_relations(&self.statement, |name| {
            names.push(Name::parts(name));
            ControlFlow::Continue(())
        });
        names
    }

    pub(crate) fn resolve<T: Tables>(&self, tables: &mut T) -> Result<(Statement, Sources), T::Error> {
        let mut statement = self.statement.clone();
        let sources = resolve::resolve(&mut statement, tables)?;
        standard::rewrite(&mut statement)?;
        Ok((statement, sources))
    }
}

/// Gives each `?` its number, and returns how many parameters there are.
fn number_parameters(tokens: &mut [TokenWithSpan]) -> Result<usize, SqlError> {
    let (mut anonymous, mut highest) = (0, 0);
    for token in tokens {
        let Token::Placeholder(spelling) = &mut token.token else { continue };
        if spelling == "?" {
            anonymous += 1;
            *spelling = format!("${anonymous}");
        } else {
            let number = spelling.strip_prefix('$').and_then(|number| number.parse::<u16>().ok());
            highest = highest.max(number.filter(|number| *number > 0).ok_or(SqlError::BadParameters)?.into());
        }
    }
    if anonymous > 0 && highest > 0 { Err(SqlError::BadParameters) } else { Ok(anonymous.max(highest)) }
}

/// An outcome as a visitor returns it.
fn flow<E>(outcome: Result<(), E>) -> ControlFlow<E> {
    outcome.err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
}
