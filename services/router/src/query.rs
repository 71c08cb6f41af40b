//! The life of a query: bind, cut, open a snapshot of each store, run.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::ScalarValue;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use sluice_engine::{Mode, Parsed, parse};
use sluice_planner::{Launcher, PlannedFragment, StoreTable, cut, fragments, order_joins, physical_plan};
use sluice_seams::{Exchange, ExchangeRequest, Freshness};
use tokio::time::Instant;
use tower::ServiceExt;
use tracing::{Instrument, debug, debug_span, info_span};

use crate::answer::Batches;
use crate::bind::Binder;
use crate::ledger::{Ledger, Recorder};
use crate::stack::FragmentCall;
use crate::{Answer, Options, QueryError, QueryRequest, Router, edge, explain, parameters, system};

/// What a statement takes and gives, as far as that is known before its parameters are.
pub struct Prepared {
    pub result: Schema,
    pub parameters: Schema,
}

/// A query that is ready to run, holding a snapshot of each of its stores.
pub struct Plan {
    pub physical: Arc<dyn ExecutionPlan>,
    pub fragments: Vec<Arc<PlannedFragment>>,
}

impl Router {
    /// Plans a query and starts it. An error here comes before any row.
    pub async fn query(&self, request: QueryRequest) -> Result<Answer, QueryError> {
        let recorder = self.recorder(&request.sql, &request.options)?;
        let ledger = recorder.ledger.clone();
        let span = info_span!("query", id = ledger.id);
        match ledger.guard(self.start(&request, &ledger)).instrument(span.clone()).await {
            Ok((schema, batches)) => {
                Ok(span.in_scope(|| Answer::start(&schema, batches, request.options.max_row_size, recorder)))
            }
            Err(error) => {
                recorder.fail(&error);
                Err(error)
            }
        }
    }

    pub async fn prepare(&self, sql: &str, options: &Options) -> Result<Prepared, QueryError> {
        let recorder = self.recorder(sql, options)?;
        let ledger = &recorder.ledger;
        let prepare = async {
            let parsed = parse(sql)?;
            with_one_refresh(|freshness| self.describe(&parsed, freshness, ledger)).await
        };
        let prepared = ledger.guard(prepare).instrument(debug_span!("prepare")).await;
        match &prepared {
            Ok(_) => recorder.discard(),
            Err(error) => recorder.fail(error),
        }
        prepared
    }

    fn recorder(&self, sql: &str, options: &Options) -> Result<Recorder, QueryError> {
        Ok(Recorder::new(Ledger::new(options.terms(&self.classes)?, self.stopping.clone()), self.gateway.clone(), sql))
    }

    async fn start(&self, request: &QueryRequest, ledger: &Arc<Ledger>) -> Result<(SchemaRef, Batches), QueryError> {
        let parsed = parse(&request.sql)?;
        if parsed.parameter_count != request.parameters.len() {
            return Err(QueryError::ParameterCount {
                expected: parsed.parameter_count,
                given: request.parameters.len(),
            });
        }
        let plan = with_one_refresh(|freshness| self.plan(&parsed, request, freshness, ledger)).await?;
        let run =
            || Ok::<_, QueryError>(execute_stream(plan.physical.clone(), self.engine.tasks())?.err_into().boxed());
        Ok(match parsed.mode {
            Mode::Run => (plan.physical.schema(), run()?),
            Mode::Explain => (explain::schema(), explain::plan(plan)),
            Mode::ExplainAnalyze => (explain::schema(), explain::analysis(run()?, plan, ledger.clone())),
        })
    }

    async fn plan(
        &self,
        parsed: &Parsed,
        request: &QueryRequest,
        freshness: Freshness,
        ledger: &Arc<Ledger>,
    ) -> Result<Plan, QueryError> {
        let mut binder = Binder::new(self, parsed, freshness, ledger).await?;
        let logical = compute(parsed, || {
            let types: Vec<_> = request.parameters.iter().map(ScalarValue::data_type).map(Some).collect();
            let bound = system::described(self.engine.bind(parsed, &mut binder, &types)?)?;
            let optimized = self.engine.optimize(bound, &request.parameters, ledger.started_at)?;
            Ok::<_, QueryError>(cut(order_joins(optimized)?, request.options.pushdown)?)
        })?;
        let fragments = fragments(&logical)?;
        let exchanges = self.open(binder.bound, &fragments, ledger).await?;
        let launcher = |planned: &Arc<PlannedFragment>| -> Launcher {
            let (stack, exchange) =
                (self.stores[&planned.source.store].clone(), exchanges[&planned.source.store].clone());
            let call = FragmentCall { exchange, planned: planned.clone(), lanes: 1, ledger: ledger.clone() };
            Arc::new(move |lanes| stack.clone().oneshot(FragmentCall { lanes, ..call.clone() }).boxed())
        };
        let physical = physical_plan(&logical, self.engine.session(), fragments.iter().map(launcher).collect()).await?;
        Ok(Plan { physical, fragments })
    }

    /// Opens even a store that no fragment reads, since that is also what proves the plan's columns current.
    async fn open(
        &self,
        bound: BTreeMap<String, Vec<StoreTable>>,
        fragments: &[Arc<PlannedFragment>],
        ledger: &Ledger,
    ) -> Result<HashMap<String, Arc<dyn Exchange>>, QueryError> {
        let mut exchanges = HashMap::new();
        for (store, sources) in bound {
            let Some(dialect) = sources.first().map(|source| source.dialect) else { continue };
            let parallel = fragments.iter().any(|planned| planned.source.store == store && planned.is_large());
            let tables = sources.into_iter().map(|source| source.table).collect();
            let request =
                ExchangeRequest { store: store.clone(), dialect, tables, parallel, deadline: ledger.deadline };
            let exchange = ledger.asking(&store, self.adapter.open(request)).await?;
            exchanges.insert(store, exchange);
        }
        Ok(exchanges)
    }

    async fn describe(&self, parsed: &Parsed, freshness: Freshness, ledger: &Ledger) -> Result<Prepared, QueryError> {
        let mut binder = Binder::new(self, parsed, freshness, ledger).await?;
        compute(parsed, || {
            let untyped =
                (parsed.parameter_count > 0).then(|| self.engine.bind(parsed, &mut binder, &[]).ok()).flatten();
            let implied = parameters::implied(untyped.as_ref(), parsed.parameter_count);
            let mut attempt = |types: Vec<DataType>| {
                let known: Vec<_> = types.iter().cloned().map(Some).collect();
                let plan = self.engine.analyze(self.engine.bind(parsed, &mut binder, &known)?)?;
                let result = if parsed.mode == Mode::Run { plan.schema().inner().clone() } else { explain::schema() };
                let fields =
                    (1..).zip(types).map(|(number, data_type)| Field::new(format!("${number}"), data_type, true));
                let parameters = edge::schema(&Schema::new(fields.collect::<Vec<_>>()));
                Ok(Prepared { result: edge::schema(&result), parameters })
            };
            let mut guesses = parameters::guesses(implied).map(&mut attempt);
            let first =
                guesses.next().unwrap_or_else(|| Err(QueryError::Internal { message: "no types to try".into() }));
            first.or_else(|error| guesses.find(Result::is_ok).unwrap_or(Err(error)))
        })
    }
}

/// Runs a step of planning. A large statement's takes long enough to hold up the other tasks on its thread.
fn compute<T>(parsed: &Parsed, step: impl FnOnce() -> T) -> T {
    const LIGHT_WEIGHT: usize = 100;
    let _span = debug_span!("plan").entered();
    if parsed.weight <= LIGHT_WEIGHT { step() } else { tokio::task::block_in_place(step) }
}

/// Tries with the last known catalog and, if that may be why it failed, once more with what the stores hold now.
async fn with_one_refresh<T, F>(attempt: impl Fn(Freshness) -> F) -> Result<T, QueryError>
where
    F: Future<Output = Result<T, QueryError>>,
{
    let began = Instant::now();
    match attempt(Freshness::LastKnown).await {
        Err(error) if error.may_be_stale() => {
            debug!(%error, "planning again with a fresh catalog");
            // A catalog that was fetched for the first attempt is fresh enough, unless the store has contradicted it.
            let since = if matches!(error, QueryError::Store(_)) { Instant::now() } else { began };
            attempt(Freshness::Since(since)).await
        }
        outcome => outcome,
    }
}
