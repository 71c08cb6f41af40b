//! The client library's errors as faults.

use mysql_async::Error;
use sluice_seams::Fault;

pub const TABLE_DENIED: u16 = 1142;
pub const COLUMN_DENIED: u16 = 1143;
pub const NO_SUCH_TABLE: u16 = 1146;
/// The table was rebuilt after the transaction's snapshot was taken.
pub const DEFINITION_CHANGED: u16 = 1412;

pub fn describe(error: &Error) -> String {
    match error {
        Error::Server(reported) => reported.message.clone(),
        Error::Io(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

pub fn code(error: &Error) -> Option<u16> {
    match error {
        Error::Server(reported) => Some(reported.code),
        _ => None,
    }
}

pub fn fault(error: Error) -> Fault {
    let message = describe(&error);
    match code(&error) {
        // No reply at all, a shutdown, an interrupted statement or a killed connection.
        None | Some(1053 | 1317 | 1927 | 4031) => Fault::Broken { reason: message },
        // MariaDB's and MySQL's statement timeouts.
        Some(1969 | 3024) => Fault::DeadlineExceeded,
        Some(TABLE_DENIED | COLUMN_DENIED) => Fault::Denied { message },
        Some(1690) => Fault::Statement { message: format!("overflow: {message}") },
        Some(_) => Fault::Statement { message },
    }
}
