//! Folders of Parquet, CSV and JSON Lines files as tables: each file or sub-folder is one.
//!
//! A query lists its tables' files when it opens its exchange, and reads only those versions of them.

mod csv;
mod file;
mod json;
mod listing;
mod parquet;
mod partition;
mod predicate;
mod scan;
mod table;
mod text;
mod widen;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::execution::TaskContext;
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use sluice_fragment::{Catalog, Dialect, Fragment, StoreKind, Table};
use sluice_seams::{Exchange, ExchangeRequest, Fault, Rows, StoreError};

use table::{FileTable, SCHEMA};

pub struct Folder {
    root: PathBuf,
    /// Each table as it was last listed, so that only the files that have changed are inspected again.
    known: Mutex<HashMap<String, Arc<FileTable>>>,
    tasks: Arc<TaskContext>,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Self { root, known: Mutex::default(), tasks: Arc::default() }
    }

    pub async fn describe(self: &Arc<Self>) -> Result<Catalog, Fault> {
        let folder = self.clone();
        blocking(move || {
            let listed = listing::tables(&folder.root)?;
            folder.known.lock().retain(|name, _| listed.contains_key(name));
            let describe = |(name, paths): (String, Vec<PathBuf>)| match folder.table(&name, &paths) {
                Ok(table) => table.description.clone(),
                Err(fault) => {
                    Table { schema: SCHEMA.into(), name, unreadable: Some(fault.to_string()), ..Table::default() }
                }
            };
            let tables = listed.into_iter().map(describe).collect();
            Ok(Catalog { dialect: Dialect::new(StoreKind::Files, true), default_schema: SCHEMA.into(), tables })
        })
        .await
    }

    pub async fn open(self: &Arc<Self>, request: ExchangeRequest) -> Result<Arc<dyn Exchange>, Fault> {
        let folder = self.clone();
        blocking(move || {
            let listed = listing::tables(&folder.root)?;
            let pin = |planned: &Arc<Table>| {
                let current = listed.get(&planned.name).and_then(|paths| folder.table(&planned.name, paths).ok());
                let unchanged = current.filter(|table| table.description.schema_token == planned.schema_token);
                unchanged.ok_or_else(|| Fault::SchemaChanged { table: planned.name.clone() })
            };
            let tables = request.tables.iter().map(pin).collect::<Result<_, _>>()?;
            Ok(Arc::new(FolderExchange { store: request.store, tables, tasks: folder.tasks.clone() }) as _)
        })
        .await
    }

    fn table(&self, name: &str, paths: &[PathBuf]) -> Result<Arc<FileTable>, Fault> {
        let known = self.known.lock().get(name).cloned();
        let table = FileTable::load(name, listing::files(paths)?, known)?;
        self.known.lock().insert(name.to_owned(), table.clone());
        Ok(table)
    }
}

struct FolderExchange {
    store: String,
    tables: Vec<Arc<FileTable>>,
    tasks: Arc<TaskContext>,
}

impl Exchange for FolderExchange {
    fn run(&self, fragment: &Fragment, lanes: usize) -> Result<Vec<Rows>, StoreError> {
        let scan = fragment.root.source();
        let table = self.tables.iter().find(|table| scan.is_some_and(|scan| table.description.is_read_by(scan)));
        let table =
            table.ok_or_else(|| Fault::internal("a fragment reads a table that was not opened").at(&self.store))?;
        let lanes = scan::run(table, fragment, lanes, &self.tasks).map_err(|fault| fault.at(&self.store))?;
        let name_store = |lane: scan::Lane| {
            let store = self.store.clone();
            lane.map_err(move |fault| fault.at(&store)).boxed()
        };
        Ok(lanes.into_iter().map(name_store).collect())
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Fault> + Send + 'static) -> Result<T, Fault> {
    tokio::task::spawn_blocking(work).await.map_err(Fault::internal)?
}
