//! The client library's errors as faults.

use std::error::Error as _;

use sluice_seams::Fault;
use tokio_postgres::Error;
use tokio_postgres::error::SqlState;

/// The error with its cause, which its own message leaves out.
pub fn describe(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(reported), _) => reported.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

pub fn fault(error: Error) -> Fault {
    let message = describe(&error);
    match error.code() {
        None => Fault::Broken { reason: message },
        Some(&SqlState::QUERY_CANCELED) if message.contains("statement timeout") => Fault::DeadlineExceeded,
        Some(&SqlState::INSUFFICIENT_PRIVILEGE) => Fault::Denied { message },
        Some(&SqlState::NUMERIC_VALUE_OUT_OF_RANGE) => Fault::Statement { message: format!("overflow: {message}") },
        // Connection exceptions, exhausted resources, shutdowns, and a standby's conflicts with recovery.
        Some(state) if matches!(&state.code()[..2], "08" | "40" | "53" | "57") => Fault::Broken { reason: message },
        Some(_) => Fault::Statement { message },
    }
}
