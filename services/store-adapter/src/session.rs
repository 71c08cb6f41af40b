//! The connections that share one query's snapshot of a store.
//!
//! The first, the leader, holds the snapshot. Where the store lets others join it, a statement that finds every
//! session busy gets a follower if the pool can spare one. Otherwise statements take turns.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use sluice_driver::{Snapshot, Transaction};
use sluice_seams::{ExchangeRequest, Fault};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use tracing::debug;

use crate::pool::{Lease, Pool, Slot, State};

/// The store's own timeout is only a fallback, so it comes after Sluice has reported the deadline.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(1);

/// How long a statement waits for its follower before it asks for a turn as well. Behind a pooler, the follower may
/// not start until the leader has ended.
const FOLLOWER_WAIT: Duration = Duration::from_millis(250);

pub struct Sessions {
    pool: Arc<Pool>,
    pub request: Arc<ExchangeRequest>,
    /// The name under which followers join.
    shared_as: Option<String>,
    idle: Mutex<Vec<Session>>,
    status: watch::Sender<Status>,
}

#[derive(Default)]
struct Status {
    /// The statements that are waiting for a turn.
    waiting: usize,
    /// The holders of a `Claim`.
    claims: usize,
    /// Why the snapshot is gone.
    lost: Option<Fault>,
}

pub struct Session {
    pub lease: Lease,
    pub is_leader: bool,
}

/// Held by whoever may still need the snapshot.
pub struct Claim(Arc<Sessions>);

impl Sessions {
    pub async fn open(pool: Arc<Pool>, request: ExchangeRequest) -> Result<Arc<Self>, Fault> {
        let request = Arc::new(request);
        let slot = pool.slot(request.deadline).await?;
        let (lease, shared_as) = begin(&pool, slot, &request, None).await?;
        let idle = Mutex::new(vec![Session { lease, is_leader: true }]);
        Ok(Arc::new(Self { pool, request, shared_as, idle, status: watch::Sender::default() }))
    }

    pub fn is_shared(&self) -> bool {
        self.shared_as.is_some()
    }

    pub fn claim(self: &Arc<Self>) -> Claim {
        self.status.send_modify(|status| status.claims += 1);
        Claim(self.clone())
    }

    /// A session for a statement that has to run.
    pub async fn take(&self) -> Result<Session, Fault> {
        if let Some(session) = self.idle.lock().pop() {
            return Ok(session);
        }
        let mut follower = self.follower().boxed().fuse();
        if let Ok(Some(session)) = timeout(FOLLOWER_WAIT, &mut follower).await {
            return Ok(session);
        }
        tokio::select! {
            Some(session) = follower => Ok(session),
            turn = self.turn() => turn,
        }
    }

    /// A session for a statement that only speeds things up, if there is one to be had without taking turns.
    pub async fn take_spare(&self) -> Option<Session> {
        let idle = self.idle.lock().pop();
        if idle.is_some() { idle } else { self.follower().await }
    }

    pub fn give_back(&self, session: Session) {
        self.idle.lock().push(session);
        self.status.send_modify(|_| {});
    }

    /// Tells those who wait for a turn that it will not come.
    pub fn lose(&self, fault: &Fault) {
        self.status.send_modify(|status| status.lost = Some(fault.clone()));
    }

    /// Ends once a statement is waiting for a turn.
    pub async fn wanted(&self) {
        drop(self.status.subscribe().wait_for(|status| status.waiting > 0).await);
    }

    /// Ends once nobody needs the snapshot.
    pub async fn unclaimed(&self) {
        drop(self.status.subscribe().wait_for(|status| status.claims == 0).await);
    }

    async fn turn(&self) -> Result<Session, Fault> {
        struct Waiting<'a>(&'a watch::Sender<Status>);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.send_modify(|status| status.waiting -= 1);
            }
        }

        self.status.send_modify(|status| status.waiting += 1);
        let _waiting = Waiting(&self.status);
        let mut changes = self.status.subscribe();
        loop {
            if let Some(fault) = &changes.borrow_and_update().lost {
                return Err(fault.clone());
            }
            if let Some(session) = self.idle.lock().pop() {
                return Ok(session);
            }
            changes.changed().await.map_err(Fault::internal)?;
        }
    }

    async fn follower(&self) -> Option<Session> {
        let (name, slot) = (self.shared_as.as_deref()?, self.pool.spare_slot()?);
        let joined = begin(&self.pool, slot, &self.request, Some(name.into())).await;
        let (lease, _) =
            joined.inspect_err(|fault| debug!(%fault, "no second connection could join the snapshot")).ok()?;
        Some(Session { lease, is_leader: false })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.status.send_modify(|status| status.claims -= 1);
    }
}

async fn begin(
    pool: &Arc<Pool>,
    slot: Slot,
    request: &Arc<ExchangeRequest>,
    join: Option<Arc<str>>,
) -> Result<(Lease, Option<String>), Fault> {
    pool.lease(slot, State::InTransaction, |connection| {
        let (request, join) = (request.clone(), join.clone());
        Box::pin(async move {
            let snapshot = match &join {
                Some(name) => Snapshot::Join(name),
                None if request.parallel => Snapshot::Shared,
                None => Snapshot::Private,
            };
            let timeout = request.deadline.saturating_duration_since(Instant::now()) + TIMEOUT_MARGIN;
            connection.begin(&Transaction { tables: &request.tables, timeout, snapshot }).await
        })
    })
    .await
}
