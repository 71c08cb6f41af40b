//! One version of one data file, and what was learned by inspecting it.

use std::fmt::Display;
use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ::parquet::file::metadata::ParquetMetaData;
use arrow::datatypes::Fields;
use sluice_seams::Fault;

use crate::listing::Listed;
use crate::{csv, json, parquet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    JsonLines,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "parquet" | "pq" => Some(Self::Parquet),
            "csv" | "tsv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::JsonLines),
            _ => None,
        }
    }
}

/// Differs whenever the content may. The change time is included because a copy can forge the modification time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub size: u64,
    inode: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Version {
    pub fn of(metadata: &Metadata) -> Self {
        let (modified, changed) =
            ((metadata.mtime(), metadata.mtime_nsec()), (metadata.ctime(), metadata.ctime_nsec()));
        Self { size: metadata.len(), inode: metadata.ino(), modified, changed }
    }
}

#[derive(Debug)]
pub struct DataFile {
    pub path: PathBuf,
    pub version: Version,
    pub contents: Contents,
}

#[derive(Debug)]
pub struct Contents {
    pub fields: Fields,
    pub rows: u64,
    pub layout: Layout,
}

#[derive(Debug)]
pub enum Layout {
    Parquet(Arc<ParquetMetaData>),
    Csv(csv::Layout),
    JsonLines,
}

impl DataFile {
    /// Reads a Parquet file's footer, or the whole of a text file: a sample cannot establish a column's type.
    pub fn inspect(listed: &Listed) -> Result<Self, Fault> {
        let file = File::open(&listed.path).map_err(|error| bad_file(&listed.path, error))?;
        let contents = match listed.format {
            Format::Parquet => parquet::inspect(&file),
            Format::Csv => csv::inspect(&file),
            Format::JsonLines => json::inspect(&file),
        };
        let contents = contents.map_err(|problem| bad_file(&listed.path, problem))?;
        Ok(Self { path: listed.path.clone(), version: listed.version, contents })
    }

    pub fn open(&self) -> Result<File, Fault> {
        let file = File::open(&self.path).map_err(|error| self.fault(error))?;
        self.check_unchanged(&file)?;
        Ok(file)
    }

    /// Whether what was read from `file` belongs to this version. A file that was only renamed or deleted still does.
    pub fn check_unchanged(&self, file: &File) -> Result<(), Fault> {
        let now = Version::of(&file.metadata().map_err(|error| self.fault(error))?);
        let is_same = Version { changed: self.version.changed, ..now } == self.version;
        is_same
            .then_some(())
            .ok_or_else(|| self.fault("it changed while the query was reading it; run the query again"))
    }

    pub fn fault(&self, problem: impl Display) -> Fault {
        bad_file(&self.path, problem)
    }
}

/// What is wrong with a file's content.
pub type Problem = Box<dyn std::error::Error + Send + Sync>;

pub fn bad_file(path: &Path, problem: impl Display) -> Fault {
    Fault::BadFile { path: path.display().to_string(), problem: problem.to_string() }
}
