//! One query's running account: what it has read and spent. It becomes the receipt.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use futures::FutureExt;
use parking_lot::Mutex;
use sluice_seams::{CacheUse, CatalogGateway, Fault, QueryRecord, Receipt, Source, Status};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tracing::{debug, error};
use ulid::Ulid;

use crate::options::Terms;
use crate::{Code, QueryError};

/// Until callers authenticate, they are all this one.
const ANONYMOUS: &str = "anonymous";

pub struct Ledger {
    pub id: String,
    pub started_at: DateTime<Utc>,
    pub deadline: Instant,
    terms: Terms,
    started: Instant,
    stopping: CancellationToken,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    planned: Option<Instant>,
    cost: f64,
    /// The stores that are being asked for their tables or for a snapshot.
    asking: BTreeSet<String>,
    reads: Vec<Read>,
}

struct Read {
    fragment: usize,
    source: Source,
    started: Instant,
    open_lanes: usize,
}

/// A fragment's entry in the ledger.
#[derive(Clone, Copy)]
pub struct ReadId(usize);

impl Ledger {
    pub fn new(terms: Terms, stopping: CancellationToken) -> Arc<Self> {
        let (id, started) = (Ulid::generate().to_string(), Instant::now());
        let deadline = started + terms.deadline;
        Arc::new(Self { id, started_at: Utc::now(), deadline, terms, started, stopping, entries: Mutex::default() })
    }

    /// Bounds `work` by the deadline and by the server's life, and turns a panic in it into an error for its query alone.
    pub async fn guard<T>(&self, work: impl Future<Output = Result<T, QueryError>>) -> Result<T, QueryError> {
        let panicked =
            |_| Err(QueryError::Internal { message: "the query panicked; the server's log has the place".into() });
        tokio::select! {
            biased;
            () = self.stopping.cancelled() => Err(QueryError::Stopping),
            // The error is made while the work still exists, so that it can name the stores that were waited for.
            late = sleep_until(self.deadline).map(|()| self.deadline_error()) => Err(late),
            outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(panicked),
        }
    }

    /// Awaits `answer`, noting meanwhile that it is `store` that keeps the query waiting.
    pub async fn asking<T>(&self, store: &str, answer: impl Future<Output = T>) -> T {
        self.entries.lock().asking.insert(store.to_owned());
        let answer = answer.await;
        self.entries.lock().asking.remove(store);
        answer
    }

    pub fn planned(&self) {
        self.entries.lock().planned = Some(Instant::now());
    }

    pub fn start_read(&self, fragment: usize, store: &str, table: &str, lanes: usize) -> ReadId {
        let source = Source { store: store.to_owned(), table: table.to_owned(), rows: 0, bytes: 0, ms: 0.0 };
        let reads = &mut self.entries.lock().reads;
        // A fragment in a recursive query runs once for each round, on one entry.
        let position = reads.iter().position(|read| read.fragment == fragment).unwrap_or_else(|| {
            reads.push(Read { fragment, source, started: Instant::now(), open_lanes: 0 });
            reads.len() - 1
        });
        reads[position].open_lanes += lanes;
        ReadId(position)
    }

    pub fn count(&self, ReadId(read): ReadId, rows: u64, bytes: u64) {
        let read = &mut self.entries.lock().reads[read];
        read.source.rows += rows;
        read.source.bytes += bytes;
        read.source.ms = millis(read.started.elapsed());
    }

    pub fn end_lane(&self, id: ReadId) {
        self.count(id, 0, 0);
        self.entries.lock().reads[id.0].open_lanes -= 1;
    }

    pub fn spend(&self, amount: f64) -> Result<(), Fault> {
        let mut entries = self.entries.lock();
        entries.cost += amount;
        match self.terms.max_cost {
            Some(ceiling) if entries.cost > ceiling => Err(Fault::OverCost { ceiling: ceiling.to_string() }),
            _ => Ok(()),
        }
    }

    pub fn source(&self, fragment: usize) -> Option<Source> {
        self.entries.lock().reads.iter().find(|read| read.fragment == fragment).map(|read| read.source.clone())
    }

    fn deadline_error(&self) -> QueryError {
        let entries = self.entries.lock();
        let reading = entries.reads.iter().filter(|read| read.open_lanes > 0).map(|read| &read.source.store);
        let stores: BTreeSet<_> = reading.chain(&entries.asking).cloned().collect();
        QueryError::Deadline { after: self.terms.deadline, stores: stores.into_iter().collect() }
    }

    /// What is known before the first row.
    pub fn early_receipt(&self) -> Receipt {
        Receipt { execution_ms: None, sources: Vec::new(), ..self.receipt(Status::Complete) }
    }

    pub fn receipt(&self, status: Status) -> Receipt {
        let entries = self.entries.lock();
        let planned = entries.planned.unwrap_or_else(Instant::now);
        Receipt {
            id: self.id.clone(),
            class: self.terms.class.clone(),
            status,
            staleness_ms: 0,
            cache: CacheUse::Off,
            cost: entries.cost,
            planning_ms: millis(planned - self.started),
            execution_ms: Some(millis(planned.elapsed())),
            sources: entries.reads.iter().map(|read| read.source.clone()).collect(),
        }
    }
}

/// Writes a query's record when it ends. If it is dropped before that, the client has gone away.
pub struct Recorder {
    pub ledger: Arc<Ledger>,
    pub rows: u64,
    gateway: Arc<dyn CatalogGateway>,
    /// Taken when the record is written.
    sql: Option<String>,
}

impl Recorder {
    pub fn new(ledger: Arc<Ledger>, gateway: Arc<dyn CatalogGateway>, sql: &str) -> Self {
        Self { ledger, rows: 0, gateway, sql: Some(sql.to_owned()) }
    }

    pub fn complete(mut self) {
        self.write(Status::Complete, None);
    }

    pub fn fail(mut self, failure: &QueryError) {
        if failure.code() == Code::Internal {
            error!(id = self.ledger.id, %failure, "a query failed");
        }
        self.write(Status::Failed, Some(failure.to_string()));
    }

    /// For a statement that was only prepared.
    pub fn discard(mut self) {
        self.sql = None;
    }

    fn write(&mut self, status: Status, error: Option<String>) {
        let Some(sql) = self.sql.take() else { return };
        debug!(id = self.ledger.id, ?status, rows = self.rows, error, "a query ended");
        let (started_at, receipt) = (self.ledger.started_at, self.ledger.receipt(status));
        self.gateway.record(QueryRecord {
            sql,
            principal: ANONYMOUS.into(),
            started_at,
            rows: self.rows,
            error,
            receipt,
        });
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.write(Status::Cancelled, None);
    }
}

fn millis(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
