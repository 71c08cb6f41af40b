//! Finds a CSV file's separator and its header.

use std::collections::HashSet;
use std::fs::File;
use std::io::Seek;

use csv::StringRecord;

use super::Layout;
use super::cell::Profile;
use super::records::{Records, at};
use crate::file::Problem;

/// In the order of preference.
const SEPARATORS: [u8; 4] = *b",;\t|";

const SAMPLE_RECORDS: usize = 100;

pub fn find(file: &File) -> Result<(Layout, Vec<String>), Problem> {
    let mut best = (SEPARATORS[0], sample(file, SEPARATORS[0])?);
    for separator in &SEPARATORS[1..] {
        let records = sample(file, *separator)?;
        // On a tie the comma loses, since it also turns up in names and as a decimal mark.
        if regularity(&records) > regularity(&best.1)
            || (best.0 == b',' && regularity(&records) == regularity(&best.1).max((1, 0)))
        {
            best = (*separator, records);
        }
    }
    let (separator, records) = best;
    let titles = count_titles(&records, separator)?;
    let Some(header) = records.get(titles) else {
        return Ok((Layout { separator, preamble: 0, width: 0 }, Vec::new()));
    };
    if !filled(header).any(|cell| Profile::is_text(cell, separator)) {
        return Err(at(header, "holds values, not column names; add a header"));
    }
    let names: Vec<_> = header.iter().map(|name| name.trim().to_owned()).collect();
    let mut seen = HashSet::new();
    if let Some(repeat) = names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(at(header, format!("names the column {repeat} twice")));
    }
    Ok((Layout { separator, preamble: titles + 1, width: names.len() }, names))
}

/// Titles, and a spreadsheet's `sep=` line, stand alone in their rows above the header.
fn count_titles(records: &[StringRecord], separator: u8) -> Result<usize, Problem> {
    let is_hint = |record: &StringRecord| record.as_slice().starts_with("sep=");
    // A header whose first cell is empty names a column of row labels.
    let is_title = |record: &&StringRecord| is_hint(record) || (filled(record).count() == 1 && !record[0].is_empty());
    let titles = records.iter().take_while(is_title).count();
    let ([first, ..], [header, rows @ ..]) = records.split_at(titles) else { return Ok(0) };
    if regularity(records).0 == 0 {
        return Ok(0);
    }
    let are_texts = |record: &StringRecord| filled(record).all(|cell| Profile::is_text(cell, separator));
    // A lone cell above pairs of words may as well be the header of one column whose values hold the separator.
    let is_a_table = is_hint(first) || titles > 1 || header.len() > 2 || !rows.iter().all(are_texts);
    if are_texts(header) && is_a_table {
        return Ok(titles);
    }
    Err(at(
        first,
        "could be a title or the header; remove it, or name every column and quote values that hold a separator",
    ))
}

/// Under the wrong separator a quote may seem unclosed, which only ends the sample.
fn sample(mut file: &File, separator: u8) -> Result<Vec<StringRecord>, Problem> {
    file.rewind()?;
    let (mut records, mut sample) = (Records::new(file, separator), Vec::new());
    while sample.len() < SAMPLE_RECORDS
        && let Some(record) = records
            .next()
            .or_else(|problem| if sample.is_empty() && separator == SEPARATORS[0] { Err(problem) } else { Ok(None) })?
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
