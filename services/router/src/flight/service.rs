//! Flight's calls, as requests to the router.
//!
//! Every command is answered the same way: GetFlightInfo starts it and gives a ticket, and DoGet redeems the ticket. So
//! the advertised schema is that of the very plan that runs, and most errors come before the fetch. That sameness is
//! why this implements Flight itself rather than Arrow's `FlightSqlService`, which has two methods for each command.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow_flight::decode::FlightRecordBatchStream;
use arrow_flight::flight_service_server::FlightService;
use arrow_flight::sql::{
    ActionCreatePreparedStatementRequest, ActionCreatePreparedStatementResult, Any, Command,
    DoPutPreparedStatementResult, ProstMessageExt,
};
use arrow_flight::{
    Action, ActionType, Criteria, Empty, FlightData, FlightDescriptor, FlightEndpoint, FlightInfo, HandshakeRequest,
    HandshakeResponse, PollInfo, PutResult, SchemaResult, Ticket,
};
use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use prost::Message;
use sluice_engine::SqlError;
use tonic::metadata::MetadataValue;
use tonic::{Request, Response, Status, Streaming};

use super::encode::{messages, schema_bytes};
use super::handle::Handle;
use super::tickets::Tickets;
use super::{browse, internal, options, session};
use crate::{Answer, Options, QueryError, QueryRequest, RECEIPT_KEY, Router};

const PREPARE: &str = "CreatePreparedStatement";
const CLOSE: &str = "ClosePreparedStatement";

type Stream<T> = BoxStream<'static, Result<T, Status>>;
type Reply<T> = Result<Response<T>, Status>;

pub struct Door {
    router: Arc<Router>,
    tickets: Tickets,
}

impl Door {
    pub fn new(router: Arc<Router>) -> Self {
        Self { router, tickets: Tickets::default() }
    }

    async fn answer(&self, command: Command, options: Options) -> Result<Answer, Status> {
        if let Some(handle) = statement(&command)? {
            let parameters = handle.parameters()?;
            return Ok(self.router.query(QueryRequest { sql: handle.sql, parameters, options }).await?);
        }
        let name = command.type_url().to_owned();
        let rows = browse::rows(&self.router, command).await.map_err(internal)?;
        let rows = rows.ok_or_else(|| Status::unimplemented(format!("{name} is not supported")))?;
        Ok(Answer { schema: rows.schema(), batches: stream::iter([Ok(rows)]).boxed() })
    }

    async fn prepare(&self, body: &[u8], options: &Options) -> Result<Bytes, Status> {
        let request =
            Any::decode(body).ok().and_then(|any| any.unpack::<ActionCreatePreparedStatementRequest>().ok()?);
        let request = request.ok_or_else(|| Status::invalid_argument(format!("the body of {PREPARE} is malformed")))?;
        let prepared = self.router.prepare(&request.query, options).await?;
        let result = ActionCreatePreparedStatementResult {
            dataset_schema: schema_bytes(&prepared.result)?,
            parameter_schema: schema_bytes(&prepared.parameters)?,
            prepared_statement_handle: Handle::new(request.query).into_bytes(),
        };
        Ok(result.as_any().encode_to_vec().into())
    }
}

#[async_trait]
impl FlightService for Door {
    type HandshakeStream = Stream<HandshakeResponse>;
    type ListFlightsStream = Stream<FlightInfo>;
    type DoGetStream = Stream<FlightData>;
    type DoPutStream = Stream<PutResult>;
    type DoExchangeStream = Stream<FlightData>;
    type DoActionStream = Stream<arrow_flight::Result>;
    type ListActionsStream = Stream<ActionType>;

    /// Tools send a user name whether or not one is needed, and then insist on a token.
    async fn handshake(&self, _: Request<Streaming<HandshakeRequest>>) -> Reply<Self::HandshakeStream> {
        let mut response = one(HandshakeResponse::default());
        response.metadata_mut().insert("authorization", MetadataValue::from_static("Bearer anonymous"));
        Ok(response)
    }

    async fn get_flight_info(&self, request: Request<FlightDescriptor>) -> Reply<FlightInfo> {
        let options = options(request.metadata())?;
        let answer = self.answer(command(request.get_ref())?, options).await?;
        let receipt = answer.schema.metadata().get(RECEIPT_KEY).cloned().unwrap_or_default();
        let info = FlightInfo { schema: schema_bytes(&answer.schema)?, ..FlightInfo::new() };
        let endpoint = FlightEndpoint::new().with_ticket(Ticket::new(self.tickets.issue(answer)?));
        Ok(Response::new(info.with_descriptor(request.into_inner()).with_endpoint(endpoint).with_app_metadata(receipt)))
    }

    async fn get_schema(&self, request: Request<FlightDescriptor>) -> Reply<SchemaResult> {
        let (command, options) = (command(request.get_ref())?, options(request.metadata())?);
        let schema = match statement(&command)? {
            Some(handle) => schema_bytes(&self.router.prepare(&handle.sql, &options).await?.result)?,
            None => schema_bytes(&self.answer(command, options).await?.schema)?,
        };
        Ok(Response::new(SchemaResult { schema }))
    }

    async fn do_get(&self, request: Request<Ticket>) -> Reply<Self::DoGetStream> {
        let answer = self.tickets.redeem(&request.get_ref().ticket)?;
        Ok(Response::new(messages(&answer.schema, answer.batches)))
    }

    /// Binds a prepared query's parameters. Anything else that can be put would be a write.
    async fn do_put(&self, request: Request<Streaming<FlightData>>) -> Reply<Self::DoPutStream> {
        let mut data = request.into_inner();
        let first = data.message().await?.unwrap_or_default();
        let Command::CommandPreparedStatementQuery(query) =
            command(&first.flight_descriptor.clone().unwrap_or_default())?
        else {
            return Err(QueryError::from(SqlError::NotAQuery).into());
        };
        let data = stream::iter([Ok(first)])
            .chain(data)
            .try_filter(|message| futures::future::ready(!message.data_header.is_empty()));
        let mut batches = FlightRecordBatchStream::new_from_flight_data(data.err_into());
        let mut row: Option<RecordBatch> = None;
        while let Some(batch) = batches.try_next().await.map_err(|error| Status::invalid_argument(error.to_string()))? {
            match batch.num_rows() {
                0 => {}
                1 if row.is_none() => row = Some(batch),
                _ => return Err(Status::invalid_argument("a query takes one row of parameters")),
            }
        }
        let handle = Handle::read(&query.prepared_statement_handle)?.bind(row.as_ref())?;
        let result = DoPutPreparedStatementResult { prepared_statement_handle: Some(handle.into_bytes()) };
        Ok(one(PutResult { app_metadata: result.encode_to_vec().into() }))
    }

    async fn do_action(&self, request: Request<Action>) -> Reply<Self::DoActionStream> {
        let action = request.get_ref();
        let body = match action.r#type.as_str() {
            PREPARE => self.prepare(&action.body, &options(request.metadata())?).await?,
            CLOSE => return Ok(Response::new(stream::empty().boxed())),
            _ => session::act(action)?,
        };
        Ok(one(arrow_flight::Result { body }))
    }

    async fn list_actions(&self, _: Request<Empty>) -> Reply<Self::ListActionsStream> {
        let action = |name: &str| Ok(ActionType { r#type: name.to_owned(), description: String::new() });
        Ok(Response::new(stream::iter([PREPARE, CLOSE].map(action)).boxed()))
    }

    async fn list_flights(&self, _: Request<Criteria>) -> Reply<Self::ListFlightsStream> {
        Err(Status::unimplemented("list tables with Flight SQL's CommandGetTables"))
    }

    async fn poll_flight_info(&self, _: Request<FlightDescriptor>) -> Reply<PollInfo> {
        Err(Status::unimplemented("use GetFlightInfo"))
    }

    async fn do_exchange(&self, _: Request<Streaming<FlightData>>) -> Reply<Self::DoExchangeStream> {
        Err(Status::unimplemented("use GetFlightInfo and DoGet"))
    }
}

fn command(descriptor: &FlightDescriptor) -> Result<Command, Status> {
    let command = Any::decode(&*descriptor.cmd).ok().and_then(|any| Command::try_from(any).ok());
    let known = command.filter(|command| !matches!(command, Command::Unknown(_)));
    known.ok_or_else(|| {
        Status::invalid_argument("the descriptor is not a Flight SQL command; use an ADBC or JDBC driver")
    })
}

/// The SQL and parameters of a command that is a query.
fn statement(command: &Command) -> Result<Option<Handle>, Status> {
    Ok(match command {
        Command::CommandStatementQuery(statement) => Some(Handle::new(statement.query.clone())),
        Command::CommandPreparedStatementQuery(prepared) => Some(Handle::read(&prepared.prepared_statement_handle)?),
        _ => None,
    })
}

fn one<T: Send + 'static>(message: T) -> Response<Stream<T>> {
    Response::new(stream::iter([Ok(message)]).boxed())
}
