//! Finds a CSV file's separator and its header.

use std::collections::HashSet;
use std::fs::File;
use std::io::Seek;

use csv::StringRecord;

use super::cell::Profile;
use super::{Layout, Records, line};
use crate::file::Problem;

/// In the order of preference.
const SEPARATORS: [u8; 4] = *b",;\t|";

const SAMPLE_RECORDS: usize = 100;

pub fn find(file: &File) -> Result<(Layout, Vec<String>), Problem> {
    let mut best = (SEPARATORS[0], sample(file, SEPARATORS[0])?);
    for separator in &SEPARATORS[1..] {
        let records = sample(file, *separator)?;
        if regularity(&records) > regularity(&best.1) {
            best = (*separator, records);
        }
    }
    let (separator, records) = best;
    let are_names = |record: &StringRecord| filled(record).all(|cell| Profile::is_text(cell, separator));
    // Titles, and a spreadsheet's `sep=` line, stand alone in their rows. They count only above a row of names.
    let is_title = |record: &&StringRecord| filled(record).count() <= 1 || record.as_slice().starts_with("sep=");
    let titles = records.iter().take_while(is_title).count();
    let is_wide = regularity(&records).0 > 0;
    let titles = if is_wide && records.get(titles).is_some_and(are_names) { titles } else { 0 };
    // A header whose first cell is empty names a column of row labels.
    let titles = if records.first().is_some_and(|first| first[0].is_empty()) { 0 } else { titles };

    let header = records.get(titles).ok_or("it is empty")?;
    if !filled(header).any(|cell| Profile::is_text(cell, separator)) {
        return Err(format!("line {} holds values, not column names; add a header", line(header)).into());
    }
    let names: Vec<_> = header.iter().map(|name| name.trim().to_owned()).collect();
    let mut seen = HashSet::new();
    if let Some(repeat) = names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(format!("line {} names the column {repeat} twice", line(header)).into());
    }
    Ok((Layout { separator, preamble: titles + 1, width: names.len() }, names))
}

fn sample(mut file: &File, separator: u8) -> Result<Vec<StringRecord>, Problem> {
    file.rewind()?;
    let (mut records, mut sample) = (Records::new(file, separator), Vec::new());
    while sample.len() < SAMPLE_RECORDS
        && let Some(record) = records.next()?
    {
        sample.push(record.clone());
    }
    Ok(sample)
}

/// How many records share the commonest width, and that width. Nothing, if most records are not split at all.
fn regularity(records: &[StringRecord]) -> (usize, usize) {
    let frequency =
        |record: &StringRecord| (records.iter().filter(|other| other.len() == record.len()).count(), record.len());
    let split = records.iter().skip_while(|record| record.len() == 1);
    let is_regular = split.clone().filter(|record| record.len() > 1).count() * 2 > split.clone().count();
    split.filter(|record| is_regular && record.len() > 1).map(frequency).max().unwrap_or_default()
}

fn filled(record: &StringRecord) -> impl Iterator<Item = &str> {
    record.iter().filter(|cell| !cell.trim().is_empty())
}
