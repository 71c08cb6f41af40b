//! A store's connections, never more than `max_connections` of them.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use sluice_driver::{Connection, Driver};
use sluice_seams::Fault;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};
use tracing::debug;

/// How long a store has to accept a connection, to end a transaction, or to take a cancel.
pub const REPLY_WAIT: Duration = Duration::from_secs(4);

/// How long a query waits for one of the connections to come free.
const QUEUE_WAIT: Duration = Duration::from_secs(60);

/// Older idle connections are closed: a firewall may have dropped them without a word.
const MAX_IDLE: Duration = Duration::from_secs(120);

pub struct Pool {
    driver: Box<dyn Driver>,
    max_connections: usize,
    slots: Arc<Semaphore>,
    idle: Mutex<Vec<(Box<dyn Connection>, Instant)>>,
}

/// The right to one connection.
pub struct Slot(OwnedSemaphorePermit);

/// A connection in use. Dropping it gives it back, in the way that its state calls for.
pub struct Lease {
    pool: Arc<Pool>,
    held: Option<(Box<dyn Connection>, Slot)>,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Clean,
    InTransaction,
    /// A call is under way, or failed: the store may still be working.
    Working,
}

impl Pool {
    pub fn new(driver: Box<dyn Driver>, max_connections: usize) -> Arc<Self> {
        let slots = Arc::new(Semaphore::new(max_connections));
        Arc::new(Self { driver, max_connections, slots, idle: Mutex::default() })
    }

    pub async fn slot(&self, deadline: Instant) -> Result<Slot, Fault> {
        match timeout_at(deadline.min(Instant::now() + QUEUE_WAIT), self.slots.clone().acquire_owned()).await {
            Ok(Ok(permit)) => Ok(Slot(permit)),
            _ if Instant::now() >= deadline => Err(Fault::DeadlineExceeded),
            _ => Err(self.busy()),
        }
    }

    pub fn busy(&self) -> Fault {
        Fault::Busy { max_connections: self.max_connections }
    }

    /// A slot to speed a query up with, unless that would take the last one from the next query.
    pub fn spare_slot(&self) -> Option<Slot> {
        let is_spare = self.slots.available_permits() > 1;
        is_spare.then(|| self.slots.clone().try_acquire_owned().ok().map(Slot)).flatten()
    }

    /// Takes a connection and makes `first_call` on it, which leaves it in the state `after`.
    ///
    /// An idle connection may have died since it was last used, so if it turns out broken the call is made again on a
    /// new one.
    pub async fn lease<T>(
        self: &Arc<Self>,
        mut slot: Slot,
        after: State,
        first_call: impl for<'c> Fn(&'c mut dyn Connection) -> BoxFuture<'c, Result<T, Fault>>,
    ) -> Result<(Lease, T), Fault> {
        loop {
            let idle = self.take_idle();
            let is_reused = idle.is_some();
            let connection = match idle {
                Some(connection) => connection,
                None => self.connect().await?,
            };
            let mut lease = Lease { pool: self.clone(), held: Some((connection, slot)), state: State::Working };
            match first_call(lease.connection()?).await {
                Ok(outcome) => {
                    lease.state = after;
                    return Ok((lease, outcome));
                }
                Err(Fault::Broken { reason }) if is_reused => {
                    debug!(reason, "an idle connection had died");
                    slot = lease.held.take().ok_or_else(released)?.1;
                    self.idle.lock().clear();
                }
                Err(fault) => {
                    lease.note_failure(&fault);
                    return Err(fault);
                }
            }
        }
    }

    /// Waits until every connection has come back or been closed.
    pub async fn settle(&self) {
        drop(timeout(REPLY_WAIT, self.slots.acquire_many(self.max_connections as u32)).await);
    }

    fn take_idle(&self) -> Option<Box<dyn Connection>> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < MAX_IDLE);
        idle.pop().map(|(connection, _)| connection)
    }

    async fn connect(&self) -> Result<Box<dyn Connection>, Fault> {
        let silent = |_| Fault::Unreachable { reason: format!("no answer within {REPLY_WAIT:?}") };
        timeout(REPLY_WAIT, self.driver.connect()).await.map_err(silent)?
    }

    async fn take_back(&self, mut connection: Box<dyn Connection>, state: State) {
        match state {
            State::Working => return drop(timeout(REPLY_WAIT, connection.interrupt()).await),
            State::InTransaction if timeout(REPLY_WAIT, connection.end()).await != Ok(Ok(())) => return,
            _ => {}
        }
        self.idle.lock().push((connection, Instant::now()));
    }
}

impl Lease {
    pub fn connection(&mut self) -> Result<&mut dyn Connection, Fault> {
        Ok(self.held.as_mut().ok_or_else(released)?.0.as_mut())
    }

    /// A store that has reported an error has stopped working, so its connection can be kept.
    pub fn note_failure(&mut self, fault: &Fault) {
        if matches!(fault, Fault::Statement { .. } | Fault::Denied { .. } | Fault::SchemaChanged { .. }) {
            self.state = State::InTransaction;
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Without a runtime the process is exiting, and closing the socket is all that can be done.
        if let (Some((connection, Slot(permit))), Ok(runtime)) =
            (self.held.take(), tokio::runtime::Handle::try_current())
        {
            let (pool, state) = (self.pool.clone(), self.state);
            runtime.spawn(async move {
                pool.take_back(connection, state).await;
                drop(permit);
            });
        }
    }
}

fn released() -> Fault {
    Fault::internal("a connection was used after its release")
}
