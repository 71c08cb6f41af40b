//! The actor that refreshes one store's catalog: one refresh at a time, however many callers ask.

use std::sync::Arc;

use actix::{Actor, ActorFutureExt, Addr, AsyncContext, Context, Handler, Message, WrapFuture};
use sluice_seams::{Fault, StoreAdapter, StoreView};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::time::Instant;
use tracing::warn;

use crate::knowledge::Knowledge;

pub struct StoreActor {
    store: String,
    adapter: Arc<dyn StoreAdapter>,
    /// Where the store's connections live. A panic there also cannot take the actor with it.
    runtime: Handle,
    knowledge: watch::Sender<Knowledge>,
    is_refreshing: bool,
}

/// Asks for the store's word as of `since`. A caller whom the refresh under way does not satisfy asks again.
pub struct Refresh {
    pub since: Instant,
}

impl Message for Refresh {
    type Result = ();
}

impl StoreActor {
    pub fn launch(
        store: String,
        adapter: Arc<dyn StoreAdapter>,
        runtime: Handle,
    ) -> (Addr<Self>, watch::Receiver<Knowledge>) {
        let (knowledge, published) = watch::channel(Knowledge::default());
        (Self { store, adapter, runtime, knowledge, is_refreshing: false }.start(), published)
    }
}

impl Actor for StoreActor {
    type Context = Context<Self>;
}

impl Handler<Refresh> for StoreActor {
    type Result = ();

    fn handle(&mut self, Refresh { since }: Refresh, context: &mut Context<Self>) {
        if self.is_refreshing || self.knowledge.borrow().outcome_since(since).is_some() {
            return;
        }
        self.is_refreshing = true;
        let (started, adapter, store) = (Instant::now(), self.adapter.clone(), self.store.clone());
        let described = self.runtime.spawn(async move { adapter.describe(&store).await.map(StoreView::from) });
        context.spawn(described.into_actor(self).map(move |outcome, actor, _| {
            let outcome = outcome.unwrap_or_else(|panic| Err(Fault::internal(panic).at(&actor.store)));
            if let Err(error) = &outcome {
                warn!(%error, "cannot list a store's tables");
            }
            actor.is_refreshing = false;
            actor.knowledge.send_modify(|knowledge| knowledge.learn(started, Instant::now(), outcome));
        }));
    }
}
