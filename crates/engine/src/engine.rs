//! The one DataFusion session that all queries share, and the steps from a statement to a plan.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field};
use chrono::{DateTime, SubsecRound, Utc};
use datafusion::common::alias::AliasGenerator;
use datafusion::common::{DataFusionError, Result, ScalarValue, not_impl_datafusion_err};
use datafusion::config::ConfigOptions;
use datafusion::execution::context::SQLOptions;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{FunctionRegistry, SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::analyzer::resolve_grouping_function::ResolveGroupingFunction;
use datafusion::optimizer::{Analyzer, Optimizer, OptimizerConfig};
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::SessionConfig;
use datafusion::sql::planner::{PlannerContext, SqlToRel};
use sluice_fragment::UTC;

use crate::context::{Context, EarlyOperators};
use crate::optimizer::optimizer;
use crate::outer_join::ForgetAfterOuterJoins;
use crate::rules::{CountingSetOperations, ExactExpressions, NamedCorrelationKeys, ThreeValuedSubqueries};
use crate::syntax::{Parsed, Tables};
use crate::{SqlError, functions};

pub struct Engine {
    session: SessionState,
    analyzer: Analyzer,
    optimizer: Optimizer,
    tasks: Arc<TaskContext>,
}

impl Engine {
    /// `memory_limit` bounds what all queries together hold for sorts, joins and aggregates.
    pub fn new(memory_limit: usize) -> Result<Self> {
        let mut config = SessionConfig::new().with_create_default_catalog_and_schema(false);
        let options = config.options_mut();
        options.sql_parser.parse_float_as_decimal = true;
        options.sql_parser.map_string_types_to_utf8view = false;
        options.execution.time_zone = Some(UTC.into());
        // The logical plan can prove a CASE never NULL where the physical one cannot, and that is no fault.
        options.execution.skip_physical_aggregate_schema_check = true;
        // A fragment's rows are already spread over every partition.
        options.optimizer.enable_round_robin_repartition = false;
        // The planner orders the joins and picks their build sides, from estimates that DataFusion does not have.
        options.optimizer.join_reordering = false;
        options.optimizer.repartition_joins = false;
        // These cut an aggregate short for a LIMIT above it, and pick that aggregate by its columns' names alone.
        options.optimizer.enable_topk_aggregation = false;
        options.optimizer.enable_distinct_aggregation_soft_limit = false;
        // No fragment takes these filters, so building them would be wasted.
        options.optimizer.enable_dynamic_filter_pushdown = false;
        options.optimizer.enable_join_dynamic_filter_pushdown = false;
        options.optimizer.enable_topk_dynamic_filter_pushdown = false;
        options.optimizer.enable_aggregate_dynamic_filter_pushdown = false;

        let runtime = RuntimeEnvBuilder::new().with_memory_pool(Arc::new(FairSpillPool::new(memory_limit)));
        let builder = SessionStateBuilder::new().with_config(config).with_runtime_env(runtime.build_arc()?);
        let mut physical_rules = PhysicalOptimizer::new().rules;
        physical_rules.insert(0, Arc::new(ForgetAfterOuterJoins));
        let mut session = builder.with_default_features().with_physical_optimizer_rules(physical_rules).build();
        functions::register(&mut session)?;
        session.register_expr_planner(Arc::new(EarlyOperators))?;
        let analyzer = Analyzer::with_rules(vec![
            Arc::new(ResolveGroupingFunction::new()),
            Arc::new(ThreeValuedSubqueries),
            Arc::new(ExactExpressions),
            Arc::new(NamedCorrelationKeys),
            // After coercion, so that both sides count their duplicates in the same type.
            Arc::new(CountingSetOperations),
        ]);
        Ok(Self { tasks: session.task_ctx(), session, analyzer, optimizer: optimizer() })
    }

    pub fn session(&self) -> &SessionState {
        &self.session
    }

    pub fn tasks(&self) -> Arc<TaskContext> {
        self.tasks.clone()
    }

    /// Resolves the statement's names and plans it, with a placeholder for each parameter. A parameter without a type
    /// here gets the one that its use suggests, if any.
    pub fn bind<T: Tables>(
        &self,
        parsed: &Parsed,
        tables: &mut T,
        parameters: &[Option<DataType>],
    ) -> Result<LogicalPlan, T::Error> {
        let (statement, sources) = parsed.resolve(tables)?;
        let context = Context { session: &self.session, sources };
        let field = |data_type: &Option<DataType>| Some(Arc::new(Field::new("", data_type.clone()?, true)));
        let mut scope = PlannerContext::new().with_prepare_param_data_types(parameters.iter().map(field).collect());
        let plan = SqlToRel::new(&context).sql_statement_to_plan_with_context(statement, &mut scope);
        let plan = plan.map_err(SqlError::Plan)?;
        let read_only = SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
        read_only.verify_plan(&plan).or(Err(SqlError::NotAQuery))?;
        Ok(plan)
    }

    /// Gives every expression its final type and Sluice's meaning.
    pub fn analyze(&self, plan: LogicalPlan) -> Result<LogicalPlan> {
        self.analyzer.execute_and_check(plan, self.session.config_options(), |_, _| {})
    }

    /// Fills in the parameters, analyzes and optimizes. `now` is what `now()` gives.
    pub fn optimize(&self, plan: LogicalPlan, parameters: &[ScalarValue], now: DateTime<Utc>) -> Result<LogicalPlan> {
        let plan = if parameters.is_empty() { plan } else { plan.with_param_values(parameters.to_vec())? };
        let pass = Pass { session: &self.session, now: now.trunc_subsecs(6), aliases: Arc::default() };
        self.optimizer.optimize(self.analyze(plan)?, &pass, |_, _| {}).map_err(|error| match error.find_root() {
            // Every name has been resolved, so it is turning a subquery into a join that has lost this one.
            DataFusionError::SchemaError(..) => {
                not_impl_datafusion_err!("this form of correlated subquery; write it as a join")
            }
            _ => error,
        })
    }
}

/// What the optimizer needs that belongs to one query, so that the session need not be copied for each.
struct Pass<'a> {
    session: &'a SessionState,
    now: DateTime<Utc>,
    aliases: Arc<AliasGenerator>,
}

impl OptimizerConfig for Pass<'_> {
    fn query_execution_start_time(&self) -> Option<DateTime<Utc>> {
        Some(self.now)
    }

    fn alias_generator(&self) -> &Arc<AliasGenerator> {
        &self.aliases
    }

    fn options(&self) -> Arc<ConfigOptions> {
        self.session.config_options().clone()
    }

    fn function_registry(&self) -> Option<&dyn FunctionRegistry> {
        Some(self.session)
    }
}
