//! Batches that wait for their reader: in memory at first, then in a nameless file. Their order is not kept.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use sluice_seams::Fault;

const MEMORY_BYTES: usize = 32 << 20;

pub struct Spool {
    memory: VecDeque<RecordBatch>,
    memory_bytes: usize,
    folder: Arc<PathBuf>,
    file: Option<File>,
    /// Where each batch that is in the file starts.
    offsets: VecDeque<u64>,
}

impl Spool {
    pub fn new(folder: Arc<PathBuf>) -> Self {
        Self { memory: VecDeque::new(), memory_bytes: 0, folder, file: None, offsets: VecDeque::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.memory.is_empty() && self.offsets.is_empty()
    }

    pub fn push(&mut self, batch: RecordBatch) -> Result<(), Fault> {
        if self.memory_bytes >= MEMORY_BYTES {
            return self.write(&batch).map_err(fault);
        }
        self.memory_bytes += batch.get_array_memory_size();
        self.memory.push_back(batch);
        Ok(())
    }

    pub fn pop(&mut self) -> Result<Option<RecordBatch>, Fault> {
        if let Some(batch) = self.memory.pop_front() {
            self.memory_bytes -= batch.get_array_memory_size();
            return Ok(Some(batch));
        }
        self.read().map_err(fault)
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<(), ArrowError> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                std::fs::create_dir_all(&*self.folder)?;
                self.file.insert(tempfile::tempfile_in(&*self.folder)?)
            }
        };
        self.offsets.push_back(file.seek(SeekFrom::End(0))?);
        let mut writer = StreamWriter::try_new_buffered(file, batch.schema_ref())?;
        writer.write(batch)?;
        writer.finish()?;
        writer.flush()
    }

    fn read(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let (Some(offset), Some(file)) = (self.offsets.pop_front(), &mut self.file) else { return Ok(None) };
        file.seek(SeekFrom::Start(offset))?;
        let lost = || ArrowError::IpcError("a spooled batch is missing".into());
        StreamReader::try_new_buffered(file, None)?.next().ok_or_else(lost)?.map(Some)
    }
}

fn fault(error: ArrowError) -> Fault {
    Fault::Spool { reason: error.to_string() }
}
