//! The physical operator that reads a fragment's rows.

use std::fmt;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::cast;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{LogicalPlan, UserDefinedLogicalNode};
use datafusion::physical_expr::EquivalenceProperties;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PhysicalExpr, PlanProperties,
};
use datafusion::physical_planner::{DefaultPhysicalPlanner, ExtensionPlanner, PhysicalPlanner};
use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use sluice_seams::{Rows, StoreError};

use crate::remote::Remote;

/// Starts one fragment over this many lanes. It holds the query's exchange with the store open.
pub type Launcher = Arc<dyn Fn(usize) -> BoxFuture<'static, Result<Vec<Rows>, StoreError>> + Send + Sync>;

/// A launcher for each fragment, in their order.
pub type Launchers = Vec<Launcher>;

pub async fn physical_plan(
    plan: &LogicalPlan,
    session: &SessionState,
    launchers: Launchers,
) -> Result<Arc<dyn ExecutionPlan>> {
    let planner = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(RemotePlanner(launchers))]);
    planner.create_physical_plan(plan, session).await
}

struct RemotePlanner(Launchers);

#[async_trait]
impl ExtensionPlanner for RemotePlanner {
    async fn plan_extension(
        &self,
        _: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        _: &[Arc<dyn ExecutionPlan>],
        session: &dyn Session,
        _: &PhysicalPlanningContext,
    ) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        let Some(Remote { planned, schema }) = node.as_any().downcast_ref() else { return Ok(None) };
        let lanes = if planned.is_large() { session.config().target_partitions() } else { 1 };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema.inner().clone()),
            Partitioning::UnknownPartitioning(lanes),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let launcher = self.0.get(planned.number - 1).cloned();
        Ok(Some(Arc::new(FragmentExec::new(planned.number, Arc::new(properties), launcher))))
    }
}

struct FragmentExec {
    number: usize,
    properties: Arc<PlanProperties>,
    run: Arc<Run>,
}

/// The fragment starts when any of its lanes is first read.
struct Run {
    /// Given up at the start, so that the store's connections are released when its last fragment ends.
    launcher: Mutex<Option<Launcher>>,
    lanes: futures::lock::Mutex<Vec<Option<Rows>>>,
}

impl Run {
    async fn lane(self: Arc<Self>, lane: usize, count: usize) -> Result<Rows> {
        let mut lanes = self.lanes.lock().await;
        let launcher = self.launcher.lock().take();
        if let Some(launch) = launcher {
            *lanes = match launch(count).await {
                Ok(started) => started.into_iter().map(Some).collect(),
                Err(error) => (0..count).map(|_| Some(stream::iter([Err(error.clone())]).boxed())).collect(),
            };
        }
        lanes.get_mut(lane).and_then(Option::take).ok_or_else(|| internal_datafusion_err!("a fragment's lane was lost"))
    }
}

impl FragmentExec {
    fn new(number: usize, properties: Arc<PlanProperties>, launcher: Option<Launcher>) -> Self {
        Self { number, properties, run: Arc::new(Run { launcher: Mutex::new(launcher), lanes: Default::default() }) }
    }
}

impl ExecutionPlan for FragmentExec {
    fn name(&self) -> &str {
        "FragmentExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    /// A recursive query runs a fresh copy of its recursive term in each round.
    fn reset_state(self: Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(self.number, self.properties.clone(), self.run.launcher.lock().clone())))
    }

    fn execute(&self, lane: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let schema = self.schema();
        let rows = stream::once(self.run.clone().lane(lane, self.properties.partitioning.partition_count()));
        let rows = rows.map_ok(|rows| rows.map_err(|error| DataFusionError::External(Box::new(error)))).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema.clone(), rows.map(move |batch| as_planned(batch?, &schema)))))
    }
}

/// The batch under the plan's names, and with the plan's layout of text.
fn as_planned(batch: RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    let columns = batch.columns().iter().zip(schema.fields()).map(|(column, field)| match column.data_type() {
        same if same == field.data_type() => Ok(column.clone()),
        _ => cast(column, field.data_type()),
    });
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns.collect::<Result<_, _>>()?, &options)?)
}

impl DisplayAs for FragmentExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Fragment {}", self.number)
    }
}

impl fmt::Debug for FragmentExec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
