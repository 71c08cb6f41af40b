//! Parquet files, read by DataFusion from the footers that the table has pinned.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, SchemaRef, TimeUnit};
use bytes::Bytes;
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use datafusion::config::TableParquetOptions;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileScanConfigBuilder, ParquetFileReaderFactory, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::parquet::arrow::arrow_reader::ArrowReaderOptions;
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::arrow::parquet_to_arrow_schema;
use datafusion::parquet::basic::Type as PhysicalType;
use datafusion::parquet::errors::ParquetError;
use datafusion::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use datafusion::parquet::file::statistics::Statistics;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, PhysicalExpr};
use futures::future::{BoxFuture, FutureExt};
use sluice_fragment::{UTC, is_binary, is_text};

use crate::blocking;
use crate::file::{Contents, DataFile, Layout, Problem};
use crate::table::FileTable;

pub fn inspect(file: &File) -> Result<Contents, Problem> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
    let footer = metadata.file_metadata();
    let schema = parquet_to_arrow_schema(footer.schema_descr(), footer.key_value_metadata())?;
    let field = |(field, stored): (&FieldRef, &Arc<_>)| {
        let stored: &datafusion::parquet::schema::types::Type = stored;
        // Spark's old timestamps reach past the years that nanoseconds can hold.
        let is_int96 = stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96;
        Field::new(field.name(), if is_int96 { sluice_fragment::wall_clock() } else { plain(field.data_type()) }, true)
    };
    let fields = schema.fields().iter().zip(footer.schema().get_fields()).map(field).collect();
    Ok(Contents { fields, rows: footer.num_rows().try_into()?, layout: Layout::Parquet(Arc::new(metadata)) })
}

/// One type for each kind of value, however a writer chose to store it.
fn plain(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => plain(values),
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
    pub fn start(self, lanes: usize, tasks: &Arc<TaskContext>) -> Result<Vec<SendableRecordBatchStream>> {
        let fields = self.table_schema.fields();
        let (in_files, in_folders) = fields.split_at(fields.len() - self.table.partitions.len());
        let file_schema = Arc::new(arrow::datatypes::Schema::new(in_files));
        let schema = TableSchema::builder(file_schema).with_table_partition_cols(in_folders.to_vec()).build();
        let mut options = TableParquetOptions::default();
        options.global.coerce_int96 = Some("us".into());
        let mut source = ParquetSource::new(schema)
            .with_table_parquet_options(options)
            .with_parquet_file_reader_factory(Arc::new(PinnedReaders));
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
        (0..plan.output_partitioning().partition_count()).map(|lane| plan.execute(lane, tasks.clone())).collect()
    }
}

#[derive(Debug)]
struct PinnedReaders;

impl ParquetFileReaderFactory for PinnedReaders {
    fn create_reader(
        &self,
        _: usize,
        split: PartitionedFile,
        _: Option<usize>,
        _: &ExecutionPlanMetricsSet,
    ) -> Result<Box<dyn AsyncFileReader + Send>> {
        let pinned =
            split.extension::<Arc<DataFile>>().ok_or_else(|| internal_datafusion_err!("a split has no file"))?;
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

fn external(fault: sluice_seams::Fault) -> ParquetError {
    ParquetError::External(Box::new(fault))
}
