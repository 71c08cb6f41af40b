//! The Arrow Flight SQL door.

mod browse;
mod encode;
mod handle;
mod info;
mod service;
mod session;
mod tickets;

use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use tokio::net::TcpListener;
use tonic::Status;
use tonic::metadata::MetadataMap;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use crate::{Code, Options, QueryError, Router};
use service::Door;

/// Room for the longest statement together with its parameters.
const MAX_REQUEST_BYTES: usize = 16 << 20;

/// Just under the 16 MiB that ADBC accepts in one message unless it is told otherwise.
const DEFAULT_MAX_ROW_SIZE: usize = 16_000_000;

/// Some clients send every connection property, and large tokens, as headers.
const MAX_HEADER_BYTES: u32 = 1 << 20;

/// Clients drop a status whose trailer is much over 8 KiB, and percent-encoding can triple the message.
const MAX_MESSAGE_BYTES: usize = 2000;

/// A client that has vanished without closing its socket is noticed by a ping, which cancels its queries.
const PING_INTERVAL: Duration = Duration::from_secs(30);

/// Serves until `shutdown`, and then until the calls under way have ended.
pub async fn serve(
    router: Arc<Router>,
    listener: TcpListener,
    shutdown: impl Future<Output = ()>,
) -> Result<(), tonic::transport::Error> {
    let service = FlightServiceServer::new(Door::new(router)).max_decoding_message_size(MAX_REQUEST_BYTES);
    Server::builder()
        .http2_max_header_list_size(MAX_HEADER_BYTES)
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .serve_with_incoming_shutdown(service, TcpIncoming::from(listener).with_nodelay(Some(true)), shutdown)
        .await
}

fn options(headers: &MetadataMap) -> Result<Options, QueryError> {
    let mut options = Options::default();
    options.max_row_size = Some(DEFAULT_MAX_ROW_SIZE);
    for (name, value) in headers.as_ref() {
        if let Some(name) = name.as_str().strip_prefix(Options::PREFIX) {
            options.set(name, value.to_str().unwrap_or_default())?;
        }
    }
    Ok(options)
}

impl From<QueryError> for Status {
    fn from(error: QueryError) -> Self {
        let code = match error.code() {
            Code::InvalidArgument => tonic::Code::InvalidArgument,
            Code::Unavailable => tonic::Code::Unavailable,
            Code::DeadlineExceeded => tonic::Code::DeadlineExceeded,
            Code::ResourceExhausted => tonic::Code::ResourceExhausted,
            Code::PermissionDenied => tonic::Code::PermissionDenied,
            Code::Internal => tonic::Code::Internal,
        };
        let mut message = error.to_string();
        if message.len() > MAX_MESSAGE_BYTES {
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            message.push('…');
        }
        Self::new(code, message)
    }
}

fn internal(cause: impl ToString) -> Status {
    Status::internal(cause.to_string())
}
