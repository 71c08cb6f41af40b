//! Finds the tables that a statement names: a store's, a dataset's copy, or one of Sluice's own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use datafusion::logical_expr::TableSource;
use futures::future::join_all;
use sluice_config::{BUILT_IN_CATALOG, Dataset};
use sluice_engine::{Name, Parsed, Tables};
use sluice_fragment::Table;
use sluice_planner::StoreTable;
use sluice_seams::{Freshness, StoreError, StoreView};

use crate::ledger::Ledger;
use crate::system::SystemTable;
use crate::{QueryError, Router};

/// The schema of the built-in catalog that holds the datasets.
pub const DATASET_SCHEMA: &str = "public";

/// What a name refers to, as far as the configuration tells.
enum Target<'a> {
    /// A store, and the rest of the name.
    Store(&'a str, Vec<Name>),
    System(SystemTable),
}

/// Everything that one statement may need, fetched beforehand, since planning cannot wait for the network.
pub struct Binder<'a> {
    router: &'a Router,
    /// A failure counts only if the name turns out to be a table's, rather than a WITH query's.
    views: HashMap<&'a str, Result<Arc<StoreView>, StoreError>>,
    system: HashMap<SystemTable, Arc<dyn TableSource>>,
    /// The tables that the statement reads, by store.
    pub bound: BTreeMap<String, Vec<StoreTable>>,
}

impl<'a> Binder<'a> {
    pub async fn new(
        router: &'a Router,
        parsed: &Parsed,
        freshness: Freshness,
        ledger: &Ledger,
    ) -> Result<Self, QueryError> {
        let (mut stores, mut system) = (BTreeSet::new(), HashMap::new());
        for name in parsed.table_names() {
            match router.target(&name) {
                Ok(Target::Store(store, _)) => drop(stores.insert(store)),
                Ok(Target::System(table)) if !system.contains_key(&table) => {
                    drop(system.insert(table, table.load(router).await?))
                }
                _ => {}
            }
        }
        let view = async |store: &'a str| (store, ledger.asking(store, router.gateway.store(store, freshness)).await);
        let views = join_all(stores.into_iter().map(view)).await.into_iter().collect();
        Ok(Self { router, views, system, bound: BTreeMap::new() })
    }
}

impl Tables for Binder<'_> {
    type Error = QueryError;

    fn find(&mut self, name: &[Name]) -> Result<Arc<dyn TableSource>, QueryError> {
        let unfetched = || QueryError::Internal { message: format!("{} was not looked up", dotted(name)) };
        let (store, rest) = match self.router.target(name)? {
            Target::System(table) => return self.system.get(&table).cloned().ok_or_else(unfetched),
            Target::Store(store, rest) => (store, rest),
        };
        let view = self.views.get(store).ok_or_else(unfetched)?.clone()?;
        let source = StoreTable::new(store, view.dialect, find_table(store, &view, &rest)?);
        let bound = self.bound.entry(store.to_owned()).or_default();
        if !bound.iter().any(|other| Arc::ptr_eq(&other.table, &source.table)) {
            bound.push(source.clone());
        }
        Ok(Arc::new(source))
    }
}

impl Router {
    fn target(&self, name: &[Name]) -> Result<Target<'_>, QueryError> {
        let missing = |hint: String| QueryError::NoSuchTable { name: dotted(name), hint };
        let in_built_in = match name {
            [catalog, rest @ ..] if rest.len() == 2 && catalog.could_mean(BUILT_IN_CATALOG) => rest,
            other => other,
        };
        match (name, in_built_in) {
            ([dataset], _) => self.dataset(dataset),
            ([store, rest @ ..], _) if let Some(store) = self.store(store)? => Ok(Target::Store(store, rest.to_vec())),
            (_, [schema, dataset]) if schema.could_mean(DATASET_SCHEMA) => self.dataset(dataset),
            (_, [schema, table]) if let Some(table) = SystemTable::named(schema, table) => Ok(Target::System(table)),
            _ => Err(missing(self.naming_hint())),
        }
    }

    fn store(&self, name: &Name) -> Result<Option<&str>, QueryError> {
        Ok(name.pick(self.stores.keys().map(String::as_str), |store| store)?)
    }

    fn dataset(&self, name: &Name) -> Result<Target<'_>, QueryError> {
        let missing = || QueryError::NoSuchTable { name: name.to_string(), hint: self.naming_hint() };
        let (_, dataset) = name.pick(&self.datasets, |(name, _)| name)?.ok_or_else(missing)?;
        Ok(Target::Store(&dataset.store, dataset.table.iter().map(|part| Name::unquoted(part)).collect()))
    }

    fn naming_hint(&self) -> String {
        let stores: Vec<_> = self.stores.keys().map(String::as_str).take(20).collect();
        match stores.as_slice() {
            [] => "no store is configured".to_owned(),
            _ => format!("name a table as store.table, where the stores are {}", stores.join(", ")),
        }
    }
}

/// The table behind a dataset whose store holds `view`.
pub fn find_copy(store: &str, view: &StoreView, dataset: &Dataset) -> Result<Arc<Table>, QueryError> {
    find_table(store, view, &dataset.table.iter().map(|part| Name::unquoted(part)).collect::<Vec<_>>())
}

fn find_table(store: &str, view: &StoreView, name: &[Name]) -> Result<Arc<Table>, QueryError> {
    let full_name = || format!("{store}.{}", dotted(name));
    let missing =
        || QueryError::NoSuchTable { name: full_name(), hint: "SHOW TABLES lists those that can be read".into() };
    let (schema, table) = match name {
        [table] => (view.default_schema.as_str(), table),
        [schema, table] => {
            let schemas = view.tables.iter().map(|table| table.schema.as_str());
            (schema.pick(schemas, |schema| schema)?.ok_or_else(missing)?, table)
        }
        _ => return Err(missing()),
    };
    let in_schema = view.tables.iter().filter(|table| table.schema == schema);
    let table = table.pick(in_schema, |table| &table.name)?.ok_or_else(missing)?;
    match &table.unreadable {
        Some(reason) => Err(QueryError::Unreadable { name: full_name(), reason: reason.clone() }),
        None => Ok(table.clone()),
    }
}

fn dotted(name: &[Name]) -> String {
    name.iter().map(Name::to_string).collect::<Vec<_>>().join(".")
}
