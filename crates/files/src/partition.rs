//! Columns that are written in folder names, as `key=value`.

use arrow::array::{ArrayRef, StringArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::DataType;
use percent_encoding::percent_decode_str;

use crate::listing::Listed;

const NULL_MARKER: &str = "__HIVE_DEFAULT_PARTITION__";

/// Each partition column's name, and its value for each of `files`: integers or dates if all are, and otherwise text.
pub fn columns(files: &[Listed]) -> Vec<(String, ArrayRef)> {
    let mut keys = Vec::new();
    for (key, _) in files.iter().flat_map(|file| &file.partition).filter_map(|folder| folder.split_once('=')) {
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    let column = |key: &str| {
        let value = |file: &Listed| {
            let written = file.partition.iter().rev().find_map(|folder| folder.strip_prefix(key)?.strip_prefix('='));
            written.filter(|written| *written != NULL_MARKER).map(unescape)
        };
        (unescape(key), typed(files.iter().map(value).collect()))
    };
    keys.into_iter().map(column).collect()
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn typed(texts: StringArray) -> ArrayRef {
    let strict = CastOptions { safe: false, ..CastOptions::default() };
    let cast = |data_type| cast_with_options(&texts, &data_type, &strict).ok();
    // Arrow would also take a timestamp for a date, and drop its time.
    let are_dates = texts.iter().flatten().all(|text| text.len() == "2024-01-01".len());
    // A month or an hour is padded to two digits. A longer number with a leading zero is a code.
    let has_code = texts.iter().flatten().any(|text| text.len() > 2 && text.starts_with('0'));
    cast(DataType::Int64)
        .filter(|_| !has_code)
        .or_else(|| cast(DataType::Date32).filter(|_| are_dates))
        .unwrap_or_else(|| std::sync::Arc::new(texts))
}
