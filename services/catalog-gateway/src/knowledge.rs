//! What the gateway knows about one store, and whether that answers a caller. Time is always an argument.

use std::sync::Arc;
use std::time::Duration;

use sluice_seams::{StoreError, StoreView};
use tokio::time::Instant;

/// How old the estimates of a store in use may grow before it is asked again in the background.
const REFRESH_AFTER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Knowledge {
    view: Option<Arc<StoreView>>,
    last_attempt: Option<Attempt>,
}

struct Attempt {
    started: Instant,
    ended: Instant,
    failure: Option<StoreError>,
}

impl Knowledge {
    /// A failure leaves the last view in place, so that a store that is down can still be planned against.
    pub fn learn(&mut self, started: Instant, ended: Instant, outcome: Result<StoreView, StoreError>) {
        let failure = outcome.map(|view| self.view = Some(Arc::new(view))).err();
        self.last_attempt = Some(Attempt { started, ended, failure });
    }

    /// The last view, and whether it is due for a refresh.
    pub fn last_known(&self, now: Instant) -> Option<(Arc<StoreView>, bool)> {
        Some((self.view.clone()?, now - self.last_attempt.as_ref()?.ended > REFRESH_AFTER))
    }

    /// What the store said at `since` or later. A view counts from when it was asked for, as the store may have
    /// changed before it arrived. A failure counts from when it was found, so that its waiters do not queue up again.
    pub fn outcome_since(&self, since: Instant) -> Option<Result<Arc<StoreView>, StoreError>> {
        let attempt = self.last_attempt.as_ref()?;
        match &attempt.failure {
            Some(failure) => (attempt.ended >= since).then(|| Err(failure.clone())),
            None => self.view.clone().filter(|_| attempt.started >= since).map(Ok),
        }
    }
}

#[cfg(test)]
mod tests {
    use sluice_fragment::Catalog;
    use sluice_seams::Fault;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn described_at(started: Instant) -> Knowledge {
        let mut knowledge = Knowledge::default();
        knowledge.learn(started, started + 2 * SECOND, Ok(Catalog::default().into()));
        knowledge
    }

    #[test]
    fn a_view_that_was_asked_for_too_early_does_not_count() {
        let start = Instant::now();
        assert!(described_at(start).outcome_since(start).is_some());
        assert!(described_at(start).outcome_since(start + SECOND).is_none());
    }

    #[test]
    fn a_failure_keeps_the_last_view_for_planning() {
        let start = Instant::now();
        let mut knowledge = described_at(start);
        knowledge.learn(start + 3 * SECOND, start + 5 * SECOND, Err(Fault::DeadlineExceeded.at("shop")));
        assert!(matches!(knowledge.outcome_since(start + 4 * SECOND), Some(Err(_))));
        assert!(knowledge.last_known(start + 6 * SECOND).is_some());
    }

    #[test]
    fn an_old_view_is_due_for_a_refresh() {
        let start = Instant::now();
        let is_due = |age| described_at(start).last_known(start + age).unwrap().1;
        assert!(!is_due(3 * SECOND) && is_due(2 * REFRESH_AFTER));
    }
}
