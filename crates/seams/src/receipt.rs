use chrono::{DateTime, Utc};
use serde::Serialize;

/// What an answer is worth. Before the first row, `execution_ms` is absent and `sources` is empty.
#[derive(Clone, Debug, Serialize)]
pub struct Receipt {
    pub id: String,
    pub class: String,
    pub status: Status,
    pub staleness_ms: u64,
    pub cache: CacheUse,
    pub cost: f64,
    pub planning_ms: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_ms: Option<f64>,
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Status {
    /// The whole answer. If that later proves impossible, the stream ends with an error.
    Complete,
    Failed,
    /// The client went away before the last row.
    Cancelled,
}

impl From<Status> for &str {
    fn from(status: Status) -> Self {
        match status {
            Status::Complete => "complete",
            Status::Failed => "failed",
            Status::Cancelled => "cancelled",
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CacheUse {
    Off,
}

/// What one fragment took from its store.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub store: String,
    pub table: String,
    /// The rows that left the store.
    pub rows: u64,
    /// Their size as Arrow data.
    pub bytes: u64,
    pub ms: f64,
}

/// A row of `system.queries`.
#[derive(Clone, Debug)]
pub struct QueryRecord {
    pub sql: String,
    pub principal: String,
    pub started_at: DateTime<Utc>,
    pub rows: u64,
    pub error: Option<String>,
    pub receipt: Receipt,
}
