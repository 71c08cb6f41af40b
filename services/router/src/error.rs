//! Why a query failed, and the one place where that becomes a code.

use std::error::Error;
use std::time::Duration;

use arrow::error::ArrowError;
use datafusion::common::{DataFusionError, SchemaError};
use sluice_engine::SqlError;
use sluice_seams::{Fault, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    Sql(SqlError),
    #[error("there is no table named {name}; {hint}")]
    NoSuchTable { name: String, hint: String },
    #[error("there is no column named {name}; the columns here are: {known}")]
    NoSuchColumn { name: String, known: String },
    #[error("table {name} cannot be read: {reason}")]
    Unreadable { name: String, reason: String },
    #[error("the statement has {expected} parameters, but {given} values were bound")]
    ParameterCount { expected: usize, given: usize },
    #[error("there is no option named sluice-{0}")]
    UnknownOption(String),
    #[error("the option sluice-{name} must be {expected}")]
    BadOption { name: String, expected: String },
    /// The statement, or a value that it met, is at fault.
    #[error("{message}")]
    Invalid { message: String },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the deadline of {} passed{}. Raise sluice-deadline, or ask for less", humantime::format_duration(*.after), waiting(.stores))]
    Deadline { after: Duration, stores: Vec<String> },
    #[error("the server is stopping. Run the query again")]
    Stopping,
    #[error("out of memory: {message}. Filter earlier, or raise memory_limit")]
    Memory { message: String },
    #[error(
        "a row of {bytes} bytes is larger than the {limit} that may be sent. Leave the large column out, \
         or raise both the client's message size and the option sluice-max-row-size"
    )]
    RowTooLarge { bytes: usize, limit: usize },
    #[error("internal error: {message}")]
    Internal { message: String },
}

/// The kinds of failure that doors tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidArgument,
    Unavailable,
    DeadlineExceeded,
    ResourceExhausted,
    PermissionDenied,
    Internal,
}

impl QueryError {
    pub fn code(&self) -> Code {
        match self {
            Self::Deadline { .. } => Code::DeadlineExceeded,
            Self::Memory { .. } | Self::RowTooLarge { .. } => Code::ResourceExhausted,
            Self::Stopping => Code::Unavailable,
            Self::Internal { .. } => Code::Internal,
            Self::Store(StoreError { fault, .. }) => match fault {
                Fault::Unreachable { .. } | Fault::Broken { .. } | Fault::SchemaChanged { .. } => Code::Unavailable,
                Fault::DeadlineExceeded => Code::DeadlineExceeded,
                Fault::Busy { .. } | Fault::OverCost { .. } | Fault::Spool { .. } => Code::ResourceExhausted,
                Fault::Denied { .. } => Code::PermissionDenied,
                Fault::BadValue { .. } | Fault::BadFile { .. } | Fault::Statement { .. } => Code::InvalidArgument,
                Fault::BadUrl { .. } | Fault::Internal { .. } => Code::Internal,
            },
            _ => Code::InvalidArgument,
        }
    }

    /// Whether planning again, against what the stores hold now, might succeed.
    pub(crate) fn may_be_stale(&self) -> bool {
        match self {
            Self::Store(error) => matches!(error.fault, Fault::SchemaChanged { .. } | Fault::Denied { .. }),
            other => matches!(
                other,
                Self::NoSuchTable { .. } | Self::NoSuchColumn { .. } | Self::Unreadable { .. } | Self::Invalid { .. }
            ),
        }
    }
}

fn waiting(stores: &[String]) -> String {
    if stores.is_empty() { String::new() } else { format!(" while waiting for {}", stores.join(", ")) }
}

impl From<SqlError> for QueryError {
    fn from(error: SqlError) -> Self {
        match error {
            SqlError::Plan(error) => error.into(),
            other => Self::Sql(other),
        }
    }
}

impl From<ArrowError> for QueryError {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<DataFusionError> for QueryError {
    fn from(error: DataFusionError) -> Self {
        let mut causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
        if let Some(store_error) = causes.find_map(|cause| cause.downcast_ref::<StoreError>()) {
            return Self::Store(store_error.clone());
        }
        let root = error.find_root();
        // The rest asks the reader to report a bug to DataFusion, even for an argument of the wrong type.
        let message = root.message();
        let message = message.split("\nThis issue was likely").next().unwrap_or_default();
        let message = message.replace("Internal error: ", "");
        match root {
            DataFusionError::ResourcesExhausted(_) => Self::Memory { message },
            DataFusionError::SchemaError(cause, _) => match cause.as_ref() {
                SchemaError::FieldNotFound { field, valid_fields } => {
                    let known: Vec<_> = valid_fields.iter().take(50).map(|column| column.name.as_str()).collect();
                    Self::NoSuchColumn { name: field.flat_name(), known: known.join(", ") }
                }
                _ => Self::Invalid { message },
            },
            // The message would be a dump of the subquery's plan.
            DataFusionError::NotImplemented(_)
                if message.contains("does not support logical expression")
                    && ["ubquery", "OuterReference"].iter().any(|word| message.contains(word)) =>
            {
                Self::Sql(SqlError::Unsupported("this form of correlated subquery or unnest (write it as a join)"))
            }
            DataFusionError::NotImplemented(_) => Self::Invalid { message: format!("not supported: {message}") },
            DataFusionError::Internal(_) | DataFusionError::IoError(_) | DataFusionError::ExecutionJoin(_) => {
                Self::Internal { message }
            }
            _ => Self::Invalid { message },
        }
    }
}
