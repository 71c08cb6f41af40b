//! Runs one query's fragments against a database.

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use sluice_dialects::{PageRange, Statement, render};
use sluice_fragment::Fragment;
use sluice_seams::{Exchange, Fault, Rows, StoreError};
use tokio::sync::watch;
use tokio::time::timeout;
use tracing::{Instrument, debug, debug_span};

use crate::outlet::{self, Outlet};
use crate::pool::{REPLY_WAIT, State};
use crate::session::{Claim, Session, Sessions};

/// Connections that one scan reads through at most, so that it leaves some for other queries.
const MAX_WORKERS: usize = 4;

/// More ranges than workers, so that one that starts late or meets denser pages does not hold the others up.
const RANGES_PER_WORKER: u64 = 4;

pub struct DatabaseExchange {
    sessions: Arc<Sessions>,
    spool_dir: Arc<PathBuf>,
    /// More fragments may come for as long as the exchange exists.
    _claim: Claim,
}

impl DatabaseExchange {
    pub fn new(sessions: Arc<Sessions>, spool_dir: Arc<PathBuf>) -> Self {
        Self { _claim: sessions.claim(), sessions, spool_dir }
    }

    /// Page ranges that cover each row once, or the whole table as one range.
    fn ranges(&self, fragment: &Fragment, workers: usize) -> Vec<Option<PageRange>> {
        let tables = &self.sessions.request.tables;
        let table = fragment.root.source().and_then(|scan| tables.iter().find(|table| table.is_read_by(scan)));
        let pages = table.and_then(|table| fragment.root.pages_to_split(table));
        let Some(pages) = pages.filter(|_| workers > 1 && self.sessions.is_shared()) else { return vec![None] };
        let count = workers as u64 * RANGES_PER_WORKER;
        let boundary = |number: u64| pages * number / count;
        let range =
            |number| PageRange { first: boundary(number), end: (number + 1 < count).then(|| boundary(number + 1)) };
        (0..count).map(range).map(Some).collect()
    }
}

impl Exchange for DatabaseExchange {
    fn run(&self, fragment: &Fragment, lanes: usize) -> Result<Vec<Rows>, StoreError> {
        let request = &self.sessions.request;
        let workers = lanes.min(MAX_WORKERS);
        let statements =
            self.ranges(fragment, workers).into_iter().map(|pages| render(request.dialect, fragment, pages));
        let statements: VecDeque<_> =
            statements.collect::<Result<_, _>>().map_err(|reason| Fault::internal(reason).at(&request.store))?;
        let (workers, total) = (workers.min(statements.len()), statements.len());
        let statements = watch::Sender::new(statements);
        let (sender, rows) = outlet::channel(&request.store, lanes);
        for number in 0..workers {
            let worker = Worker {
                claim: Some(self.sessions.claim()),
                sessions: self.sessions.clone(),
                statements: statements.clone(),
                spare_below: (number > 0).then_some(total),
            };
            let mut outlet = Outlet::new(sender.clone(), self.sessions.clone(), self.spool_dir.clone());
            let work = async move {
                let outcome = AssertUnwindSafe(worker.run(&mut outlet)).catch_unwind().await;
                // A stream that merely ended would pass for a complete one.
                outlet.finish(outcome.unwrap_or_else(|_| Err(Fault::internal("the driver panicked")))).await;
            };
            tokio::spawn(work.instrument(debug_span!("worker", store = request.store, number)));
        }
        Ok(rows)
    }
}

/// Runs statements of one fragment on one session.
struct Worker {
    sessions: Arc<Sessions>,
    statements: watch::Sender<VecDeque<Statement>>,
    claim: Option<Claim>,
    /// Set if another worker will run the statements should this one get no session. It starts once fewer than this
    /// many are left, so that it cannot take the session that the first worker needs.
    spare_below: Option<usize>,
}

impl Worker {
    async fn run(mut self, outlet: &mut Outlet) -> Result<(), Fault> {
        let session = tokio::select! {
            biased;
            () = outlet.abandoned() => None,
            session = self.session() => session?,
        };
        let Some(mut session) = session else { return Ok(()) };
        let outcome = self.run_statements(&mut session, outlet).await;
        match &outcome {
            Ok(()) if session.lease.state == State::InTransaction => self.sessions.give_back(session),
            Ok(()) => {}
            Err(fault) => {
                session.lease.note_failure(fault);
                self.sessions.lose(fault);
            }
        }
        outcome
    }

    async fn session(&self) -> Result<Option<Session>, Fault> {
        let Some(total) = self.spare_below else { return self.sessions.take().await.map(Some) };
        let fewer_than =
            async |count: usize| drop(self.statements.subscribe().wait_for(|left| left.len() < count).await);
        fewer_than(total).await;
        tokio::select! {
            biased;
            () = fewer_than(1) => Ok(None),
            session = self.sessions.take_spare() => Ok(session),
        }
    }

    async fn run_statements(&mut self, session: &mut Session, outlet: &mut Outlet) -> Result<(), Fault> {
        while let Some(statement) = self.next_statement().filter(|_| !outlet.is_abandoned()) {
            debug!(sql = statement.sql, "running a statement");
            let abandoned = outlet.abandoned();
            session.lease.state = State::Working;
            let connection = session.lease.connection()?;
            let interrupt = connection.interrupt();
            let mut query = connection.query(&statement, outlet);
            let last = tokio::select! {
                last = &mut query => Some(last?),
                () = abandoned => None,
            };
            let Some(last) = last else {
                self.claim = None;
                if !session.is_leader {
                    return Ok(());
                }
                // The leader holds the snapshot, so it is kept for as long as another fragment may need that.
                tokio::select! {
                    biased;
                    () = self.sessions.unclaimed() => return Ok(()),
                    _ = futures::future::join(timeout(REPLY_WAIT, interrupt), query) => {}
                }
                session.lease.connection()?.resume().await?;
                session.lease.state = State::InTransaction;
                return Ok(());
            };
            drop(query);
            session.lease.state = State::InTransaction;
            outlet.hold(last)?;
        }
        Ok(())
    }

    fn next_statement(&self) -> Option<Statement> {
        let mut next = None;
        self.statements.send_modify(|left| next = left.pop_front());
        next
    }
}
