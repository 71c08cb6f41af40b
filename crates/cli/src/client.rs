//! Runs SQL in this process or on a server, behind one interface.

use std::time::Duration;

use anyhow::{Context, anyhow};
use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow_flight::error::FlightError;
use arrow_flight::flight_service_client::FlightServiceClient;
use arrow_flight::sql::client::FlightSqlServiceClient;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sluice_config::ConfigFault;
use sluice_router::{Options, QueryRequest, RECEIPT_KEY};
use tonic::transport::{Channel, Endpoint};

use crate::services::Services;

const CONNECT_WAIT: Duration = Duration::from_secs(5);

/// A server that is busy still answers pings, and one that is frozen does not.
const PING_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub enum Client {
    Embedded { services: Services, options: Options },
    Remote(Box<FlightSqlServiceClient<Channel>>),
}

pub struct Rows {
    pub schema: SchemaRef,
    pub batches: BoxStream<'static, anyhow::Result<RecordBatch>>,
}

impl Rows {
    /// The status in the receipt.
    pub fn status(&self) -> String {
        let receipt = self.schema.metadata().get(RECEIPT_KEY).and_then(|text| text.parse::<serde_json::Value>().ok());
        receipt.as_ref().and_then(|receipt| receipt["status"].as_str()).unwrap_or("no receipt").to_owned()
    }
}

impl Client {
    pub async fn connect(endpoint: &str, options: &[(&str, String)]) -> anyhow::Result<Self> {
        let address = match endpoint.split_once("://") {
            None => endpoint,
            Some(("grpc" | "grpc+tcp" | "http", address)) => address,
            Some(_) => return Err(ConfigFault::new("--endpoint", "must be grpc://HOST:PORT").into()),
        };
        let target = Endpoint::from_shared(format!("http://{address}"))
            .map_err(|error| ConfigFault::new("--endpoint", error))?;
        let channel = target
            .connect_timeout(CONNECT_WAIT)
            .http2_keep_alive_interval(PING_WAIT)
            .keep_alive_timeout(PING_WAIT)
            .http2_adaptive_window(true)
            .connect()
            .await;
        let channel = channel.with_context(|| format!("cannot reach a server at {address}"))?;
        let mut client = FlightSqlServiceClient::new_from_inner(
            FlightServiceClient::new(channel).max_decoding_message_size(usize::MAX),
        );
        for (name, value) in options {
            client.set_header(format!("{}{name}", Options::PREFIX), value);
        }
        Ok(Self::Remote(Box::new(client)))
    }

    pub async fn query(&self, sql: &str) -> anyhow::Result<Rows> {
        match self {
            Self::Embedded { services, options } => {
                let request = QueryRequest { sql: sql.to_owned(), parameters: Vec::new(), options: options.clone() };
                let answer = services.router.query(request).await?;
                Ok(Rows { schema: answer.schema, batches: answer.batches.err_into().boxed() })
            }
            Self::Remote(client) => {
                let mut client = client.clone();
                let info = client.execute(sql.to_owned(), None).await.map_err(server_error)?;
                let ticket = info
                    .endpoint
                    .first()
                    .and_then(|endpoint| endpoint.ticket.clone())
                    .context("the server sent no ticket")?;
                let batches = client.do_get(ticket).await.map_err(server_error)?.map_err(server_error).boxed();
                Ok(Rows { schema: info.try_decode_schema()?.into(), batches })
            }
        }
    }

    /// Lets cancels reach the stores before the process exits.
    pub async fn close(self) {
        if let Self::Embedded { services, .. } = self {
            services.stop().await;
        }
    }
}

/// The server's own message, without the wrappers around it.
fn server_error(error: FlightError) -> anyhow::Error {
    match error {
        FlightError::Tonic(status) => anyhow!("{}", status.message()),
        other => other.into(),
    }
}
