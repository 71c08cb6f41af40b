//! The tower stack through which every fragment reaches its store.

use std::sync::Arc;
use std::task::{Context, Poll};

use arrow::array::RecordBatch;
use futures::future::{self, BoxFuture};
use futures::{FutureExt, StreamExt, TryFutureExt};
use sluice_config::Prices;
use sluice_planner::PlannedFragment;
use sluice_seams::{Exchange, Rows, StoreError};
use tower::layer::layer_fn;
use tower::util::BoxCloneSyncService;
use tower::{Service, ServiceBuilder};
use tracing::debug_span;

use crate::ledger::{Ledger, ReadId};

pub type StoreStack = BoxCloneSyncService<FragmentCall, Vec<Rows>, StoreError>;

#[derive(Clone)]
pub struct FragmentCall {
    pub exchange: Arc<dyn Exchange>,
    pub planned: Arc<PlannedFragment>,
    pub lanes: usize,
    pub ledger: Arc<Ledger>,
}

pub fn build(prices: Prices) -> StoreStack {
    let run = |FragmentCall { exchange, planned, lanes, .. }| {
        let span = debug_span!("fragment", number = planned.number, store = planned.source.store);
        future::ready(span.in_scope(|| exchange.run(&planned.fragment, lanes)))
    };
    // The meter is outermost, so that a fragment that would break the cost ceiling never starts.
    BoxCloneSyncService::new(ServiceBuilder::new().layer(layer_fn(|inner| Meter { inner, prices })).service_fn(run))
}

/// Enters a fragment's rows, time and price in its query's ledger, and fails it at the cost ceiling.
#[derive(Clone)]
struct Meter<S> {
    inner: S,
    prices: Prices,
}

impl<S> Service<FragmentCall> for Meter<S>
where
    S: Service<FragmentCall, Response = Vec<Rows>, Error = StoreError, Future: Send + 'static>,
{
    type Response = Vec<Rows>;
    type Error = StoreError;
    type Future = BoxFuture<'static, Result<Vec<Rows>, StoreError>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), StoreError>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, call: FragmentCall) -> Self::Future {
        let (ledger, planned) = (call.ledger.clone(), call.planned.clone());
        if let Err(fault) = ledger.spend(self.prices.per_query) {
            return future::err(fault.at(&planned.source.store)).boxed();
        }
        let read = ledger.start_read(planned.number, &planned.source.store, &planned.source.table.name, call.lanes);
        let per_byte = self.prices.per_gb_moved / 1e9 + self.prices.per_tb_scanned / 1e12;
        let meter = move |rows: Rows| {
            let lane = Lane { ledger: ledger.clone(), planned: planned.clone(), read, per_byte };
            rows.map(move |batch| lane.count(batch?)).boxed()
        };
        self.inner.call(call).map_ok(move |lanes| lanes.into_iter().map(meter).collect()).boxed()
    }
}

struct Lane {
    ledger: Arc<Ledger>,
    planned: Arc<PlannedFragment>,
    read: ReadId,
    per_byte: f64,
}

impl Lane {
    fn count(&self, batch: RecordBatch) -> Result<RecordBatch, StoreError> {
        let bytes = crate::edge::payload_bytes(&batch);
        self.ledger.count(self.read, batch.num_rows() as u64, bytes as u64);
        self.ledger.spend(bytes as f64 * self.per_byte).map_err(|fault| fault.at(&self.planned.source.store))?;
        Ok(batch)
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.ledger.end_lane(self.read);
    }
}
