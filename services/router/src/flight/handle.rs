//! A prepared statement's handle holds its SQL and its parameters, so the server keeps nothing for it: no statement
//! leaks when a client forgets to close it, and none is lost when the server restarts.

use arrow::array::RecordBatch;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use bytes::Bytes;
use datafusion::common::ScalarValue;
use prost::Message;
use tonic::Status;

use crate::{QueryError, edge};

#[derive(Clone, PartialEq, Message)]
pub struct Handle {
    #[prost(string, tag = "1")]
    pub sql: String,
    /// One row as an Arrow IPC stream, or nothing.
    #[prost(bytes = "vec", tag = "2")]
    parameters: Vec<u8>,
}

impl Handle {
    pub fn new(sql: String) -> Self {
        Self { sql, parameters: Vec::new() }
    }

    pub fn read(bytes: &[u8]) -> Result<Self, Status> {
        Self::decode(bytes).map_err(|_| Status::invalid_argument("this prepared statement was not made by Sluice"))
    }

    pub fn into_bytes(self) -> Bytes {
        self.encode_to_vec().into()
    }

    pub fn bind(mut self, row: Option<&RecordBatch>) -> Result<Self, QueryError> {
        self.parameters.clear();
        if let Some(row) = row {
            let row = edge::batch(row, &edge::schema(row.schema_ref()).into())?;
            let mut writer = StreamWriter::try_new(&mut self.parameters, row.schema_ref())?;
            writer.write(&row)?;
            writer.finish()?;
        }
        Ok(self)
    }

    pub fn parameters(&self) -> Result<Vec<ScalarValue>, QueryError> {
        if self.parameters.is_empty() {
            return Ok(Vec::new());
        }
        let row = StreamReader::try_new(self.parameters.as_slice(), None)?.next().transpose()?;
        let columns = row.iter().filter(|row| row.num_rows() == 1).flat_map(RecordBatch::columns);
        columns.map(|column| Ok(ScalarValue::try_from_array(column, 0)?)).collect()
    }
}
