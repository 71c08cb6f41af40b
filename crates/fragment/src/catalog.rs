//! Constructors and views for the catalog messages.

use arrow::datatypes::{DataType, Field, Schema};

use crate::{Collation, Column, Dialect, Scan, StoreKind, Table, Type};

impl StoreKind {
    /// The name that users see.
    pub fn label(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::Mysql => "mysql",
            Self::Sqlite => "sqlite",
            Self::Files => "files",
        }
    }
}

impl Dialect {
    pub fn new(kind: StoreKind, utf8: bool) -> Self {
        Self { kind: kind.into(), utf8 }
    }
}

impl Column {
    /// A column about which nothing else is known, so that nothing is assumed.
    pub fn new(name: impl Into<String>, data_type: DataType, native: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            r#type: Type(data_type),
            nullable: true,
            native: native.into(),
            collation: Collation::Loose.into(),
            ..Self::default()
        }
    }

    pub fn field(&self) -> Field {
        Field::new(&self.name, self.r#type.0.clone(), self.nullable)
    }
}

impl Table {
    pub fn is_read_by(&self, scan: &Scan) -> bool {
        self.schema == scan.schema && self.name == scan.table
    }

    pub fn arrow_schema(&self) -> Schema {
        Schema::new(self.columns.iter().map(Column::field).collect::<Vec<_>>())
    }
}
