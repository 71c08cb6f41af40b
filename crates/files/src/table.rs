//! A table made of files, whose columns are merged by name.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, Fields};
use sluice_fragment::{Column, Table};
use sluice_seams::Fault;

use crate::file::{DataFile, Format, bad_file};
use crate::listing::Listed;
use crate::{parquet, partition, widen};

pub const SCHEMA: &str = "main";

pub struct FileTable {
    /// The columns in the files come first, then those in the folder names.
    pub description: Table,
    pub files: Vec<Arc<DataFile>>,
    /// Each partition column's name, and its value for each file.
    pub partitions: Vec<(String, ArrayRef)>,
    listed: Vec<Listed>,
}

impl FileTable {
    /// Inspects the files that `known` does not have in the same version.
    pub fn load(name: &str, listed: Vec<Listed>, known: Option<Arc<Self>>) -> Result<Arc<Self>, Fault> {
        if let Some(known) = known.as_ref().filter(|known| known.listed == listed) {
            return Ok(known.clone());
        }
        let format = listed.first().ok_or_else(|| bad_file(name.as_ref(), "the folder holds no data files"))?.format;
        let known: HashMap<_, _> = known.iter().flat_map(|table| &table.files).map(|file| (&file.path, file)).collect();
        let inspect = |listed: &Listed| match known.get(&listed.path) {
            _ if listed.format != format => {
                Err(bad_file(&listed.path, "the table's other files are of another format"))
            }
            Some(&file) if file.version == listed.version => Ok(file.clone()),
            _ => DataFile::inspect(listed).map(Arc::new),
        };
        let files = listed.iter().map(inspect).collect::<Result<Vec<_>, _>>()?;

        let fields = merge(&files, format)?;
        if let (true, Some(first)) = (fields.is_empty(), files.first()) {
            return Err(first.fault("it is empty"));
        }
        // Some writers also keep a partition column in the files, and then that is the one to read.
        let mut partitions = partition::columns(&listed);
        for (key, _) in &partitions {
            let has_it =
                |file: &&Arc<DataFile>| file.contents.fields.iter().any(|field| field.name().eq_ignore_ascii_case(key));
            if let (Some(_), Some(without)) = (files.iter().find(has_it), files.iter().find(|file| !has_it(file))) {
                return Err(
                    without.fault(format!("other files repeat the partition column {key}, and this one does not"))
                );
            }
        }
        partitions.retain(|(key, _)| fields.iter().all(|field| !field.name().eq_ignore_ascii_case(key)));
        let in_files = fields.into_iter().map(|field| match field.extension_type_name() {
            Some(parquet::UUID) => Column::new(field.name(), DataType::Utf8View, parquet::UUID),
            _ => Column {
                distinct: parquet::estimate_distinct(&files, field.name()),
                ..Column::new(field.name(), field.data_type().clone(), "")
            },
        });
        let in_folders = partitions.iter().map(|(key, values)| Column::new(key, values.data_type().clone(), ""));
        let columns: Vec<_> = in_files.chain(in_folders).collect();
        let description = Table {
            schema: SCHEMA.into(),
            name: name.into(),
            schema_token: columns.iter().map(|column| format!("{} {},", column.name, *column.r#type)).collect(),
            rows: Some(files.iter().map(|file| file.contents.rows).sum()),
            columns,
            ..Table::default()
        };
        Ok(Arc::new(Self { description, files, partitions, listed }))
    }

    pub fn partition(&self, column: &str) -> Option<&ArrayRef> {
        self.partitions.iter().find(|(key, _)| key == column).map(|(_, values)| values)
    }
}

fn merge(files: &[Arc<DataFile>], format: Format) -> Result<Vec<Field>, Fault> {
    let widen: widen::Widen = if format == Format::Parquet { widen::without_loss } else { widen::as_written };
    let mut merged: Vec<Field> = Vec::new();
    for file in files {
        let before: Fields = merged.iter().cloned().collect();
        for field in &file.contents.fields {
            let Some(position) = position(&before, field.name(), &file.contents.fields) else {
                merged.push(Field::clone(field));
                continue;
            };
            let (name, known) = (field.name(), &mut merged[position]);
            if format != Format::Csv && known.name() != name {
                return Err(file.fault(format!("its column {name} is spelled {} in the files before it", known.name())));
            }
            let (here, there) = (field.data_type(), known.data_type());
            let conflict = || file.fault(format!("its column {name} is {here}, but {there} in the files before it"));
            let data_type = widen(there, here).ok_or_else(conflict)?;
            known.set_data_type(data_type);
        }
    }
    if format != Format::Parquet {
        merged.iter_mut().for_each(|field| field.set_data_type(widen::settled(field.data_type())));
    }
    Ok(merged)
}

/// Where `among` has the column that `own` calls `name`: by that spelling, or by one that `own` does not use itself.
pub fn position(among: &Fields, name: &str, own: &Fields) -> Option<usize> {
    let is_respelling = |other: &str| other.to_lowercase() == name.to_lowercase() && own.find(other).is_none();
    among
        .find(name)
        .map(|(position, _)| position)
        .or_else(|| among.iter().position(|field| is_respelling(field.name())))
}
