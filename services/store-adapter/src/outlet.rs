//! Carries a fragment's batches from its workers to its readers, with back-pressure.
//!
//! A worker that is held back also holds its session. If another statement is waiting for that session, the reader
//! may be waiting for that very statement, so the worker goes on into a spool instead.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use arrow::array::RecordBatch;
use async_trait::async_trait;
use futures::StreamExt;
use sluice_driver::Sink;
use sluice_seams::{Fault, Rows};
use tokio::sync::{Mutex, mpsc};

use crate::session::Sessions;
use crate::spool::Spool;

pub type Sender = mpsc::Sender<Result<RecordBatch, Fault>>;

/// A sender, and `lanes` streams of which each takes whichever batch comes next.
pub fn channel(store: &str, lanes: usize) -> (Sender, Vec<Rows>) {
    let (sender, receiver): (Sender, _) = mpsc::channel(lanes + 1);
    let shared = Arc::new((store.to_owned(), Mutex::new(receiver)));
    let lane = |_| {
        futures::stream::unfold(shared.clone(), |shared| async move {
            let next = shared.1.lock().await.recv().await?;
            Some((next.map_err(|fault| fault.at(&shared.0)), shared))
        })
        .boxed()
    };
    (sender, (0..lanes).map(lane).collect())
}

pub struct Outlet {
    sender: Sender,
    /// Weak, so that rows that wait for their reader do not keep the connections.
    sessions: Weak<Sessions>,
    spool: Spool,
}

impl Outlet {
    pub fn new(sender: Sender, sessions: Arc<Sessions>, spool_dir: Arc<PathBuf>) -> Self {
        Self { sender, sessions: Arc::downgrade(&sessions), spool: Spool::new(spool_dir) }
    }

    pub fn is_abandoned(&self) -> bool {
        self.sender.is_closed()
    }

    /// Ends once every reader has gone.
    pub fn abandoned(&self) -> impl Future<Output = ()> + use<> {
        let sender = self.sender.clone();
        async move { sender.closed().await }
    }

    /// Takes a batch without waiting for the reader.
    pub fn hold(&mut self, batch: RecordBatch) -> Result<(), Fault> {
        if batch.num_rows() == 0 || self.is_abandoned() { Ok(()) } else { self.spool.push(batch) }
    }

    /// Delivers what is left, or the fault.
    pub async fn finish(mut self, outcome: Result<(), Fault>) {
        let deliver = async {
            outcome?;
            while let Some(batch) = self.spool.pop()? {
                if self.sender.send(Ok(batch)).await.is_err() {
                    break;
                }
            }
            Ok(())
        };
        if let Err(fault) = deliver.await {
            drop(self.sender.send(Err(fault)).await);
        }
    }
}

#[async_trait]
impl Sink for Outlet {
    async fn send(&mut self, batch: RecordBatch) -> Result<(), Fault> {
        self.hold(batch)?;
        let Some(sessions) = self.sessions.upgrade() else { return Ok(()) };
        while !self.spool.is_empty() {
            let room = tokio::select! {
                biased;
                room = self.sender.reserve() => room.ok(),
                () = sessions.wanted() => None,
            };
            let Some(room) = room else { break };
            if let Some(batch) = self.spool.pop()? {
                room.send(Ok(batch));
            }
        }
        Ok(())
    }
}
