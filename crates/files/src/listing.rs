//! Which tables a folder holds, and which files make up each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sluice_seams::Fault;

use crate::file::{Format, Version, bad_file};

/// Deeper than any partitioning, so it is only reached through a link that loops.
const MAX_DEPTH: usize = 16;

#[derive(Clone, PartialEq)]
pub struct Listed {
    pub path: PathBuf,
    pub format: Format,
    pub version: Version,
    /// The names of the `key=value` folders above the file, inside its table.
    pub partition: Vec<String>,
}

/// The files and folders that give each table its name. `root` may also be a single file.
pub fn tables(root: &Path) -> Result<BTreeMap<String, Vec<PathBuf>>, Fault> {
    let unreachable = |error| Fault::Unreachable { reason: format!("{}: {error}", root.display()) };
    let paths = if root.is_file() { vec![root.to_owned()] } else { entries(root).map_err(unreachable)? };
    let mut tables: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for path in paths {
        if is_table_log(&path) {
            return Err(unsupported_table(&path));
        }
        let name = match path.extension().and_then(|extension| extension.to_str()) {
            _ if is_bookkeeping(&path) => None,
            _ if path.is_dir() => path.file_name(),
            // It is a table, so that reading it can say what is wrong.
            Some("gz" | "zst" | "bz2" | "xz") => path.file_stem().and_then(|stem| Path::new(stem).file_stem()),
            _ => Format::of(&path).and(path.file_stem()),
        };
        if let Some(name) = name.map(|name| name.to_string_lossy().into_owned()) {
            tables.entry(name).or_default().push(path);
        }
    }
    Ok(tables)
}

/// The data files of the table that `paths` name, in the order of their paths.
pub fn files(paths: &[PathBuf]) -> Result<Vec<Listed>, Fault> {
    if let [first, second, ..] = paths {
        return Err(bad_file(second, format!("it would be the same table as {}; rename one", first.display())));
    }
    let mut files = Vec::new();
    paths.iter().try_for_each(|path| walk(path, &[], 0, &mut files))?;
    Ok(files)
}

fn walk(path: &Path, partition: &[String], depth: usize, files: &mut Vec<Listed>) -> Result<(), Fault> {
    let metadata = path.metadata().map_err(|error| bad_file(path, error))?;
    if !metadata.is_dir() {
        // Skipping a file that holds rows, compressed ones for example, would give a short answer.
        let format = Format::of(path).filter(|_| metadata.is_file());
        let format =
            format.ok_or_else(|| bad_file(path, "it is not an uncompressed CSV or JSON Lines file, nor Parquet"))?;
        files.push(Listed { path: path.into(), format, version: Version::of(&metadata), partition: partition.into() });
        return Ok(());
    }
    if depth > MAX_DEPTH {
        return Err(bad_file(path, format!("folders are nested more than {MAX_DEPTH} deep")));
    }
    let mut partition = partition.to_vec();
    partition.extend(Some(file_name(path)).filter(|name| depth > 0 && name.contains('=')));
    let entries = entries(path).map_err(|error| bad_file(path, error))?;
    if let Some(log) = entries.iter().find(|entry| is_table_log(entry)) {
        return Err(unsupported_table(log));
    }
    for entry in entries.iter().filter(|entry| !is_bookkeeping(entry)) {
        walk(entry, &partition, depth + 1, files)?;
    }
    Ok(())
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_table_log(path: &Path) -> bool {
    let has_snapshots =
        || entries(path).is_ok_and(|files| files.iter().any(|file| file_name(file).ends_with(".metadata.json")));
    matches!(file_name(path).as_str(), "_delta_log" | ".hoodie") || (path.ends_with("metadata") && has_snapshots())
}

/// Such a table's folder also holds deleted rows, which only its log tells from the others.
fn unsupported_table(log: &Path) -> Fault {
    bad_file(log, "Delta, Iceberg and Hudi tables are not supported")
}

/// Hidden files, writers' markers and unfinished files, and notes.
fn is_bookkeeping(path: &Path) -> bool {
    let name = file_name(path).to_lowercase();
    (name.starts_with(['.', '_', '~']) && !name.contains('='))
        || (name.starts_with("readme") && Format::of(path).is_none() && !path.is_dir())
        || [".md", ".crc", ".tmp", ".part", "thumbs.db", "desktop.ini"].iter().any(|ending| name.ends_with(ending))
}
