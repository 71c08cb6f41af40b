//! A CSV file's records, without the blank ones.

use std::fs::File;
use std::io::{BufReader, Chain, Read, Seek};

use csv::{ErrorKind, Reader, ReaderBuilder, StringRecord};

use super::Layout;
use crate::file::Problem;

/// Follows the last byte of a file. If it comes back inside a cell, a quote was never closed.
const END: &str = "\n\u{4}\u{0}";

/// A problem with the record that starts at or after this byte.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct AtRecord {
    pub byte: u64,
    problem: String,
}

pub fn at(record: &StringRecord, problem: impl Into<String>) -> Problem {
    Box::new(AtRecord { byte: record.position().map_or(0, csv::Position::byte), problem: problem.into() })
}

/// The reader's own count leaves out the blank lines and the carriage return before a record.
pub fn line_at(mut file: &File, start: u64) -> std::io::Result<u64> {
    file.rewind()?;
    let mut line = 1;
    for (position, byte) in (0..).zip(BufReader::new(file).bytes()) {
        match byte? {
            b'\n' => line += 1,
            b'\r' => {}
            _ if position >= start => break,
            _ => {}
        }
    }
    Ok(line)
}

pub struct Records<R> {
    reader: Reader<Chain<R, &'static [u8]>>,
    record: StringRecord,
    width: usize,
}

impl<R: Read> Records<R> {
    pub fn new(source: R, separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(source.chain(END.as_bytes()));
        Self { reader, record: StringRecord::new(), width: 0 }
    }

    pub fn after_header(source: R, layout: &Layout) -> Result<Self, Problem> {
        let mut records = Self::new(source, layout.separator);
        for _ in 0..layout.preamble {
            records.next()?;
        }
        Ok(Self { width: layout.width, ..records })
    }

    pub fn next(&mut self) -> Result<Option<&StringRecord>, Problem> {
        let explain = |error: csv::Error| match error.kind() {
            ErrorKind::Utf8 { pos: Some(start), .. } => {
                Box::new(AtRecord { byte: start.byte(), problem: "is not UTF-8; save the file as UTF-8".into() })
            }
            _ => Problem::from(error),
        };
        while self.reader.read_record(&mut self.record).map_err(explain)? && self.record.as_slice() != &END[1..] {
            if self.record.as_slice().ends_with(END) {
                return Err(at(&self.record, "opens a quote that is never closed"));
            }
            // In a file of one column, an empty quoted cell is how writers spell NULL.
            if self.width == 1 || self.record.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some(&self.record));
            }
        }
        Ok(None)
    }

    pub fn next_row(&mut self) -> Result<Option<&StringRecord>, Problem> {
        let width = self.width;
        match self.next()? {
            Some(record) if record.len() < width || record.iter().skip(width).any(|cell| !cell.is_empty()) => {
                Err(at(record, format!("does not have the header's {width} cells, but {}", record.len())))
            }
            row => Ok(row),
        }
    }
}
