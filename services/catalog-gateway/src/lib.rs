//! The catalog gateway: what exists where, and the record of past queries.
//!
//! Each store stays the authority on its own schema. The gateway keeps the last answer from each, so that planning
//! needs no network call, and asks again when a caller has reason to doubt it.

mod actor;
mod history;
mod knowledge;

use std::collections::HashMap;
use std::sync::Arc;

use actix::{Addr, System};
use async_trait::async_trait;
use sluice_seams::{CatalogGateway, Fault, Freshness, QueryRecord, StoreAdapter, StoreError, StoreView};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use actor::{Refresh, StoreActor};
use history::History;
use knowledge::Knowledge;

pub struct Gateway {
    stores: HashMap<String, Watched>,
    history: History,
    system: System,
}

struct Watched {
    actor: Addr<StoreActor>,
    knowledge: watch::Receiver<Knowledge>,
}

impl Gateway {
    /// Starts an actor for each store, on a thread of their own. No store is asked anything yet.
    pub async fn start(stores: Vec<String>, adapter: Arc<dyn StoreAdapter>) -> std::io::Result<Self> {
        let runtime = Handle::current();
        let (started, gateway) = oneshot::channel();
        std::thread::Builder::new().name("catalog-actors".into()).spawn(move || {
            let runner = System::new();
            runner.block_on(async {
                let watch = |store: String| {
                    let (actor, knowledge) = StoreActor::launch(store.clone(), adapter.clone(), runtime.clone());
                    (store, Watched { actor, knowledge })
                };
                let stores = stores.into_iter().map(watch).collect();
                drop(started.send(Self { stores, history: History::default(), system: System::current() }));
            });
            runner.run()
        })?;
        gateway.await.map_err(std::io::Error::other)
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.system.stop();
    }
}

#[async_trait]
impl CatalogGateway for Gateway {
    async fn store(&self, store: &str, freshness: Freshness) -> Result<Arc<StoreView>, StoreError> {
        let watched =
            self.stores.get(store).ok_or_else(|| Fault::internal("the gateway does not know it").at(store))?;
        let now = Instant::now();
        let since = match (freshness, watched.knowledge.borrow().last_known(now)) {
            (Freshness::Since(since), _) => since,
            (Freshness::LastKnown, None) => now,
            (Freshness::LastKnown, Some((view, is_due))) => {
                if is_due {
                    watched.actor.do_send(Refresh { since: now });
                }
                return Ok(view);
            }
        };
        let mut knowledge = watched.knowledge.clone();
        loop {
            if let Some(outcome) = knowledge.borrow_and_update().outcome_since(since) {
                return outcome;
            }
            watched.actor.do_send(Refresh { since });
            knowledge.changed().await.map_err(|_| Fault::internal("its catalog actor has stopped").at(store))?;
        }
    }

    fn record(&self, query: QueryRecord) {
        self.history.push(query);
    }

    async fn queries(&self) -> Vec<Arc<QueryRecord>> {
        self.history.all()
    }
}
