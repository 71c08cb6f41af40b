//! Runs a fragment over a table's files: skips the partitions that it rules out, then reads, filters and projects.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::array::{Array, AsArray, BooleanArray, RecordBatch};
use arrow::compute::{filter_record_batch, prep_null_mask_filter};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::{DFSchema, DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::TaskContext;
use datafusion::logical_expr::Expr as Logical;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::utils::conjunction;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt, future};
use sluice_fragment::{Column, Fragment, Node};
use sluice_seams::Fault;

use crate::file::Layout;
use crate::predicate::to_logical;
use crate::table::FileTable;
use crate::{parquet, text};

pub type Lane = BoxStream<'static, Result<RecordBatch, Fault>>;

/// A fragment as the four things that a reader of files can do.
#[derive(Default)]
struct Steps<'a> {
    read: Vec<&'a Column>,
    predicates: Vec<Logical>,
    output: Vec<&'a Column>,
    limit: Option<u64>,
}

impl<'a> Steps<'a> {
    fn of(fragment: &'a Fragment) -> Result<Self> {
        let malformed = || internal_datafusion_err!("files cannot run this fragment");
        let mut steps = Self::default();
        for node in fragment.root.nodes().collect::<Vec<_>>().into_iter().rev() {
            match node {
                Node::Scan(scan) => {
                    (steps.read, steps.output) = (scan.columns.iter().collect(), scan.columns.iter().collect())
                }
                Node::Filter(filter) => {
                    for predicate in &filter.predicates {
                        steps.predicates.push(to_logical(predicate, &steps.output, &fragment.parameters)?);
                    }
                }
                Node::Project(project) => {
                    let kept = project.columns.iter().map(|column| steps.output.get(column.position()).copied());
                    steps.output = kept.collect::<Option<_>>().ok_or_else(malformed)?;
                }
                Node::Limit(limit) => steps.limit = Some(limit.rows),
                Node::Aggregate(_) => return Err(malformed()),
            }
        }
        Ok(steps)
    }

    /// The conjunction of the predicates all of whose columns are `usable`, over `schema`.
    fn predicate(&self, schema: &SchemaRef, usable: impl Fn(&str) -> bool) -> Result<Option<Arc<dyn PhysicalExpr>>> {
        let is_usable = |predicate: &&Logical| predicate.column_refs().iter().all(|column| usable(&column.name));
        let compile = |all: Logical| {
            create_physical_expr(
                &all,
                &DFSchema::try_from(schema.clone())?,
                &ExecutionProps::new(),
                &Default::default(),
            )
        };
        conjunction(self.predicates.iter().filter(is_usable).cloned()).map(compile).transpose()
    }
}

pub fn run(
    table: &Arc<FileTable>,
    fragment: &Fragment,
    lanes: usize,
    tasks: &Arc<TaskContext>,
) -> Result<Vec<Lane>, Fault> {
    let start = || {
        let steps = Steps::of(fragment)?;
        let schema = Arc::new(Schema::new(steps.read.iter().map(|column| column.field()).collect::<Vec<_>>()));
        let mut streams = read(table, &steps, &schema, lanes, tasks)?;
        streams.resize_with(lanes, || stream::empty().boxed());
        let predicate = steps.predicate(&schema, |_| true)?;
        let output = steps.output.iter().map(|column| schema.index_of(&column.name)).collect::<Result<Vec<_>, _>>()?;
        let wanted = Arc::new(AtomicU64::new(steps.limit.unwrap_or(u64::MAX)));
        let finish = |lane: Lane| {
            let (predicate, output) = (predicate.clone(), output.clone());
            let keep = move |batch: RecordBatch| {
                let kept = batch.project(&output)?;
                let Some(predicate) = &predicate else { return Ok(kept) };
                Ok(filter_record_batch(&kept, &evaluate(predicate, &batch)?)?)
            };
            let kept = lane.and_then(move |batch| future::ready(keep(batch).map_err(fault)));
            limited(kept.boxed(), wanted.clone())
        };
        Ok(streams.into_iter().map(finish).collect())
    };
    start().map_err(fault)
}

fn read(
    table: &Arc<FileTable>,
    steps: &Steps,
    schema: &SchemaRef,
    lanes: usize,
    tasks: &Arc<TaskContext>,
) -> Result<Vec<Lane>> {
    let files = unpruned_files(table, steps)?;
    if !files.first().is_some_and(|first| matches!(table.files[*first].contents.layout, Layout::Parquet(_))) {
        let lane = |lane: usize| {
            let (table, schema) = (table.clone(), schema.clone());
            let share: Vec<_> = files.iter().copied().skip(lane).step_by(lanes).collect();
            stream::iter(share).flat_map(move |file| text::read(table.clone(), file, schema.clone())).boxed()
        };
        return Ok((0..lanes).map(lane).collect());
    }
    let table_schema = Arc::new(table.description.arrow_schema());
    let has_sound_bounds =
        |name: &str| steps.read.iter().any(|column| column.name == name && parquet::has_sound_bounds(table, column));
    let scan = parquet::Scan {
        columns: schema.fields().iter().map(|field| table_schema.index_of(field.name())).collect::<Result<_, _>>()?,
        pruning: steps.predicate(&table_schema, has_sound_bounds)?,
        table,
        table_schema,
        files,
    };
    scan.start(lanes, tasks)
}

/// The positions of the files whose partition values the predicates allow.
fn unpruned_files(table: &FileTable, steps: &Steps) -> Result<Vec<usize>> {
    let all = 0..table.files.len();
    if table.partitions.is_empty() {
        return Ok(all.collect());
    }
    let values = RecordBatch::try_from_iter(table.partitions.iter().cloned())?;
    let Some(predicate) = steps.predicate(values.schema_ref(), |name| table.partition(name).is_some())? else {
        return Ok(all.collect());
    };
    Ok(evaluate(&predicate, &values)?.values().set_indices().collect())
}

/// Which rows the predicate keeps, with no NULLs.
fn evaluate(predicate: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<BooleanArray> {
    let mask = predicate.evaluate(batch)?.into_array(batch.num_rows())?;
    let mask = mask.as_boolean_opt().ok_or_else(|| internal_datafusion_err!("a predicate is not boolean"))?;
    Ok(if mask.nulls().is_some() { prep_null_mask_filter(mask) } else { mask.clone() })
}

/// Ends `lane` once all lanes together have given the rows that are `wanted`.
fn limited(lane: Lane, wanted: Arc<AtomicU64>) -> Lane {
    let next = |(mut lane, wanted): (Lane, Arc<AtomicU64>)| async move {
        if wanted.load(Ordering::Relaxed) == 0 {
            return Ok(None);
        }
        let Some(batch) = lane.try_next().await? else { return Ok(None) };
        let rows = batch.num_rows() as u64;
        let before = wanted.update(Ordering::Relaxed, Ordering::Relaxed, |wanted| wanted.saturating_sub(rows));
        Ok(Some((batch.slice(0, rows.min(before) as usize), (lane, wanted))))
    };
    stream::try_unfold((lane, wanted), next).boxed()
}

fn fault(error: DataFusionError) -> Fault {
    Fault::Statement { message: error.find_root().message().into_owned() }
}
