//! Parquet files, read by DataFusion from the footers that the table has pinned.

use std::collections::HashMap;
use std::error::Error;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringViewArray};
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use datafusion::common::{DataFusionError, Result, ScalarValue, internal_datafusion_err};
use datafusion::config::TableParquetOptions;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, ParquetFileReaderFactory, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::execution::TaskContext;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, PhysicalExpr};
use futures::StreamExt;
use futures::future::{BoxFuture, FutureExt};
use parking_lot::Mutex;
use parquet::arrow::arrow_reader::ArrowReaderOptions;
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{LogicalType, TimeUnit as StoredUnit, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::statistics::Statistics;
use parquet::schema::types::TypePtr;
use sluice_fragment::{Column, UTC, is_binary, is_text, wall_clock};
use sluice_seams::Fault;

use crate::blocking;
use crate::file::{Contents, DataFile, Layout, Problem};
use crate::scan::Lane;
use crate::table::FileTable;

/// The native type of a column that is stored as sixteen bytes and read as text.
pub const UUID: &str = "arrow.uuid";

const EXTENSION_TYPE_NAME_KEY: &str = "ARROW:extension:name";

pub fn inspect(file: &File) -> Result<Contents, Problem> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
    let footer = metadata.file_metadata();
    let schema = parquet_to_arrow_schema(footer.schema_descr(), footer.key_value_metadata())?;
    let field = |(field, stored): (&FieldRef, &TypePtr)| {
        // Spark's old timestamps reach past the years that nanoseconds can hold.
        let is_int96 = stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96;
        let is_uuid = stored.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid);
        let extension = is_uuid.then(|| (EXTENSION_TYPE_NAME_KEY.to_owned(), UUID.to_owned()));
        let data_type = if is_int96 { wall_clock() } else { plain(field.data_type()) };
        Field::new(field.name(), data_type, true).with_metadata(extension.into_iter().collect())
    };
    let fields = schema.fields().iter().zip(footer.schema().get_fields()).map(field).collect();
    Ok(Contents { fields, rows: footer.num_rows().try_into()?, layout: Layout::Parquet(Arc::new(metadata)) })
}

/// One type for each kind of value, however a writer chose to store it.
fn plain(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => plain(values),
        DataType::List(item) | DataType::LargeList(item) => DataType::new_list(plain(item.data_type()), true),
        DataType::Struct(fields) => DataType::Struct(
            fields.iter().map(|field| Field::new(field.name(), plain(field.data_type()), true)).collect(),
        ),
        DataType::Float16 => DataType::Float32,
        DataType::Date64 => DataType::Date32,
        DataType::Decimal32(precision, scale) | DataType::Decimal64(precision, scale) => {
            DataType::Decimal128(*precision, *scale)
        }
        DataType::Timestamp(unit, zone) => {
            DataType::Timestamp(*unit.max(&TimeUnit::Microsecond), zone.as_ref().map(|_| UTC.into()))
        }
        _ if is_text(data_type) => DataType::Utf8View,
        _ if is_binary(data_type) => DataType::BinaryView,
        other => other.clone(),
    }
}

/// The span of an integer column's values, which for a key is close to their number.
pub fn estimate_distinct(files: &[Arc<DataFile>], column: &str) -> Option<u64> {
    let (mut lowest, mut highest) = (i64::MAX, i64::MIN);
    for file in files {
        let Layout::Parquet(metadata) = &file.contents.layout else { return None };
        let leaf = metadata.file_metadata().schema_descr().columns().iter().position(|leaf| leaf.name() == column)?;
        for group in metadata.row_groups() {
            let (low, high) = match group.column(leaf).statistics()? {
                Statistics::Int32(bounds) => (i64::from(*bounds.min_opt()?), i64::from(*bounds.max_opt()?)),
                Statistics::Int64(bounds) => (*bounds.min_opt()?, *bounds.max_opt()?),
                _ => return None,
            };
            (lowest, highest) = (lowest.min(low), highest.max(high));
        }
    }
    highest.checked_sub(lowest)?.checked_add(1)?.try_into().ok()
}

/// Whether the bounds in the files' footers can rule rows of `column` out.
pub fn has_sound_bounds(table: &FileTable, column: &Column) -> bool {
    let is_in_unit = |file: &Arc<DataFile>, unit: StoredUnit| {
        let Layout::Parquet(metadata) = &file.contents.layout else { return false };
        let mut leaves =
            metadata.file_metadata().schema_descr().columns().iter().filter(|leaf| leaf.name() == column.name);
        leaves
            .all(|leaf| matches!(leaf.logical_type_ref(), Some(LogicalType::Timestamp(stored)) if stored.unit == unit))
    };
    match *column.r#type {
        // DataFusion would cut a constant down to a file's coarser unit.
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            table.files.iter().all(|file| is_in_unit(file, StoredUnit::MICROS))
        }
        DataType::Timestamp(..) => table.files.iter().all(|file| is_in_unit(file, StoredUnit::NANOS)),
        // A float's bounds leave NaN out, and a uuid's are not those of its text.
        _ => !column.r#type.is_floating() && column.native != UUID,
    }
}

pub struct Scan<'a> {
    pub table: &'a FileTable,
    pub table_schema: SchemaRef,
    /// Positions in the table's files.
    pub files: Vec<usize>,
    /// Positions in the table's columns.
    pub columns: Vec<usize>,
    /// Lets the reader skip row groups and pages. It does not filter rows.
    pub pruning: Option<Arc<dyn PhysicalExpr>>,
}

impl Scan<'_> {
    /// At most `lanes` streams, which share the files' row groups among them.
    pub fn start(self, lanes: usize, tasks: &Arc<TaskContext>) -> Result<Vec<Lane>> {
        let fields = self.table_schema.fields();
        let (in_files, in_folders) = fields.split_at(fields.len() - self.table.partitions.len());
        let as_stored = |(field, column): (&FieldRef, &Column)| match column.native.as_str() {
            UUID => Field::new(field.name(), DataType::FixedSizeBinary(16), true),
            _ => Field::clone(field),
        };
        let file_schema = Arc::new(Schema::new(
            in_files.iter().zip(&self.table.description.columns).map(as_stored).collect::<Vec<_>>(),
        ));
        let wanted = Arc::new(self.table_schema.project(&self.columns)?);
        let readers = Arc::new(PinnedReaders::default());
        let schema = TableSchema::builder(file_schema).with_table_partition_cols(in_folders.to_vec()).build();
        let mut options = TableParquetOptions::default();
        options.global.coerce_int96 = Some("us".into());
        let mut source = ParquetSource::new(schema)
            .with_table_parquet_options(options)
            .with_parquet_file_reader_factory(readers.clone());
        if let Some(predicate) = self.pruning {
            source = source.with_predicate(predicate);
        }
        let split = |position: usize| {
            let file = &self.table.files[position];
            let values = self.table.partitions.iter().map(|(_, values)| ScalarValue::try_from_array(values, position));
            let split = PartitionedFile::new(file.path.to_string_lossy(), file.version.size);
            Ok(split.with_partition_values(values.collect::<Result<_>>()?).with_extension(file.clone()))
        };
        let config = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
            .with_file_group(self.files.into_iter().map(split).collect::<Result<Vec<_>>>()?.into())
            .with_projection_indices(Some(self.columns))?;
        let plan: Arc<dyn ExecutionPlan> = DataSourceExec::from_data_source(config.build());
        let plan = plan.repartitioned(lanes, tasks.session_config().options())?.unwrap_or(plan);
        let lane = |lane: usize| {
            let (readers, wanted) = (readers.clone(), wanted.clone());
            let read = move |batch: Result<RecordBatch>| {
                batch.and_then(|batch| with_uuids_as_text(batch, &wanted)).map_err(|error| readers.fault(lane, &error))
            };
            Ok(plan.execute(lane, tasks.clone())?.map(read).boxed())
        };
        (0..plan.output_partitioning().partition_count()).map(lane).collect()
    }
}

fn with_uuids_as_text(batch: RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let spell = |bytes: &[u8]| {
        let hex = |range: Range<usize>| bytes[range].iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        [0..4, 4..6, 6..8, 8..10, 10..16].map(hex).join("-")
    };
    let column = |(column, field): (&ArrayRef, &FieldRef)| match column.as_fixed_size_binary_opt() {
        Some(uuids) if is_text(field.data_type()) => {
            Arc::new(uuids.iter().map(|uuid| uuid.map(spell)).collect::<StringViewArray>()) as _
        }
        _ => column.clone(),
    };
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        batch.columns().iter().zip(schema.fields()).map(column).collect(),
        &options,
    )?)
}

#[derive(Debug, Default)]
struct PinnedReaders {
    /// The file that each lane opened last, since DataFusion's errors do not name it.
    current: Mutex<HashMap<usize, Arc<DataFile>>>,
}

impl PinnedReaders {
    fn fault(&self, lane: usize, error: &DataFusionError) -> Fault {
        let mut causes = std::iter::successors(Some(error as &dyn Error), |error| (*error).source());
        causes.find_map(|cause| cause.downcast_ref::<Fault>()).cloned().unwrap_or_else(|| {
            match self.current.lock().get(&lane) {
                Some(file) => file.fault(error.find_root().message()),
                None => Fault::internal(error),
            }
        })
    }
}

impl ParquetFileReaderFactory for PinnedReaders {
    fn create_reader(
        &self,
        lane: usize,
        split: PartitionedFile,
        _: Option<usize>,
        _: &ExecutionPlanMetricsSet,
    ) -> Result<Box<dyn AsyncFileReader + Send>> {
        let pinned =
            split.extension::<Arc<DataFile>>().ok_or_else(|| internal_datafusion_err!("a split has no file"))?;
        self.current.lock().insert(lane, pinned.clone());
        Ok(Box::new(PinnedReader { file: Arc::new(pinned.open().map_err(external)?), pinned: pinned.clone() }))
    }
}

struct PinnedReader {
    pinned: Arc<DataFile>,
    file: Arc<File>,
}

impl AsyncFileReader for PinnedReader {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, Result<Bytes, ParquetError>> {
        self.get_byte_ranges(vec![range]).map(|read| Ok(read?.pop().unwrap_or_default())).boxed()
    }

    fn get_byte_ranges(&mut self, ranges: Vec<Range<u64>>) -> BoxFuture<'_, Result<Vec<Bytes>, ParquetError>> {
        let (pinned, file) = (self.pinned.clone(), self.file.clone());
        let read_all = move || {
            let read = |range: Range<u64>| {
                if range.start > range.end || range.end > pinned.version.size {
                    return Err(pinned.fault("its footer points past its end"));
                }
                let mut bytes = vec![0; (range.end - range.start) as usize];
                file.read_exact_at(&mut bytes, range.start).map_err(|error| pinned.fault(error))?;
                Ok(bytes.into())
            };
            let parts = ranges.into_iter().map(read).collect();
            pinned.check_unchanged(&file).and(parts)
        };
        blocking(read_all).map(|read| read.map_err(external)).boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, Result<Arc<ParquetMetaData>, ParquetError>> {
        let metadata = match &self.pinned.contents.layout {
            Layout::Parquet(metadata) => Ok(metadata.clone()),
            _ => Err(external(self.pinned.fault("it is not Parquet"))),
        };
        futures::future::ready(metadata).boxed()
    }
}

fn external(fault: Fault) -> ParquetError {
    ParquetError::External(Box::new(fault))
}
