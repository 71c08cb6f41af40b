use datafusion::error::DataFusionError;
use datafusion::sql::sqlparser::parser::ParserError;

/// Why a statement cannot be planned.
#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    #[error("syntax error: {0}")]
    Syntax(String),
    #[error("send exactly one statement; this text has {0}")]
    NotOneStatement(usize),
    #[error("Sluice is read-only: it runs only SELECT, VALUES, EXPLAIN, DESCRIBE and SHOW TABLES")]
    NotAQuery,
    #[error("the statement has more than {limit} {what}")]
    TooLarge { limit: usize, what: &'static str },
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    #[error("write parameters as $1, $2 and so on, or all as ?")]
    BadParameters,
    #[error("the name {name} could mean {}; put the one you want in double quotes", .candidates.join(" or "))]
    Ambiguous { name: String, candidates: Vec<String> },
    #[error("the name {0} is ambiguous, since two columns have it; qualify it or give one an alias")]
    Repeated(String),
    #[error("USING names {0}, which is not a column of both sides")]
    NotOnBothSides(String),
    #[error(transparent)]
    Plan(#[from] DataFusionError),
}

impl From<ParserError> for SqlError {
    fn from(error: ParserError) -> Self {
        match error {
            ParserError::TokenizerError(message) | ParserError::ParserError(message) => Self::Syntax(message),
            ParserError::RecursionLimitExceeded => {
                Self::TooLarge { limit: crate::syntax::MAX_NESTING, what: "levels of nesting" }
            }
        }
    }
}
