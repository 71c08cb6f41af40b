//! The session actions that drivers send on their own. Sluice keeps no session: options travel with each call.

use std::collections::HashMap;

use arrow_flight::Action;
use bytes::Bytes;
use prost::Message;
use tonic::Status;

#[derive(Message)]
struct SetSessionOptionsRequest {
    #[prost(map = "string, bytes", tag = "1")]
    options: HashMap<String, Vec<u8>>,
}

#[derive(Message)]
struct CloseSessionResult {
    #[prost(int32, tag = "1")]
    status: i32,
}

const CLOSED: i32 = 1;

/// The body of the action's result.
pub fn act(action: &Action) -> Result<Bytes, Status> {
    match action.r#type.as_str() {
        "CloseSession" => Ok(CloseSessionResult { status: CLOSED }.encode_to_vec().into()),
        "GetSessionOptions" => Ok(Bytes::new()),
        "SetSessionOptions" => {
            let request = SetSessionOptionsRequest::decode(&*action.body)
                .map_err(|error| Status::invalid_argument(error.to_string()))?;
            // JDBC sets `catalog` when its URL has one. It changes nothing, as a table's name always includes its store.
            match request.options.keys().find(|name| *name != "catalog") {
                Some(name) => {
                    Err(Status::invalid_argument(format!("{name} cannot be set; send options as sluice-* headers")))
                }
                None => Ok(Bytes::new()),
            }
        }
        other => Err(Status::unimplemented(format!("there is no action named {other}"))),
    }
}
