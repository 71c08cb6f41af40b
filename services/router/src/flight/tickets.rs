//! Answers that wait between the call that started them and the call that fetches them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;
use ulid::Ulid;

use crate::Answer;

/// A waiting answer may hold connections, so one that nobody fetches is cancelled.
const FETCH_WAIT: Duration = Duration::from_secs(30);

const MAX_WAITING: usize = 4096;

#[derive(Default)]
pub struct Tickets(Arc<Mutex<HashMap<String, Waiting>>>);

struct Waiting {
    answer: Answer,
    _expiry: AbortOnDropHandle<()>,
}

impl Tickets {
    pub fn issue(&self, answer: Answer) -> Result<String, Status> {
        let mut waiting = self.0.lock();
        if waiting.len() >= MAX_WAITING {
            return Err(Status::resource_exhausted(format!("{MAX_WAITING} results are waiting to be fetched")));
        }
        let ticket = Ulid::generate().to_string();
        let (all, key) = (Arc::downgrade(&self.0), ticket.clone());
        let expiry = tokio::spawn(async move {
            tokio::time::sleep(FETCH_WAIT).await;
            drop(all.upgrade().and_then(|all| all.lock().remove(&key)));
        });
        waiting.insert(ticket.clone(), Waiting { answer, _expiry: AbortOnDropHandle::new(expiry) });
        Ok(ticket)
    }

    pub fn redeem(&self, ticket: &[u8]) -> Result<Answer, Status> {
        let gone =
            || Status::not_found(format!("a result can be fetched once, within {FETCH_WAIT:?}; run the query again"));
        self.0.lock().remove(String::from_utf8_lossy(ticket).as_ref()).map(|waiting| waiting.answer).ok_or_else(gone)
    }
}
