/// What went wrong at which store.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("store {store}: {fault}")]
pub struct StoreError {
    pub store: String,
    pub fault: Fault,
}

/// Causes are kept as text, because a fault is shared among waiting queries and may cross a process boundary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("its url is not valid: {reason}")]
    BadUrl { reason: String },
    #[error("cannot be reached: {reason}. Check its url and password, and that it is running")]
    Unreachable { reason: String },
    #[error("the connection broke: {reason}. Run the query again")]
    Broken { reason: String },
    #[error("all {max_connections} connections stayed busy. Run fewer queries at once, or raise max_connections")]
    Busy { max_connections: usize },
    #[error("gave no answer before the deadline")]
    DeadlineExceeded,
    #[error("reading from it took the query past its cost ceiling of {ceiling}. Read less, or raise max_cost")]
    OverCost { ceiling: String },
    #[error("table {table} changed while the query was starting. Run the query again")]
    SchemaChanged { table: String },
    #[error("column {column} holds {problem}. Correct the value, or leave the column out")]
    BadValue { column: String, problem: String },
    #[error("file {path}: {problem}")]
    BadFile { path: String, problem: String },
    #[error("denies access: {message}")]
    Denied { message: String },
    #[error("the statement failed: {message}")]
    Statement { message: String },
    #[error("cannot spool rows to disk: {reason}. Check the space in state_dir")]
    Spool { reason: String },
    #[error("internal error: {message}")]
    Internal { message: String },
}

impl Fault {
    pub fn at(self, store: &str) -> StoreError {
        StoreError { store: store.to_owned(), fault: self }
    }

    pub fn internal(cause: impl ToString) -> Self {
        Self::Internal { message: cause.to_string() }
    }
}
