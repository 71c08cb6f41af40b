//! Every table that can be named, for `information_schema` and for clients that browse.

use std::sync::Arc;
use std::time::Duration;

use arrow::datatypes::{Field, Schema};
use futures::future::join_all;
use sluice_config::BUILT_IN_CATALOG;
use sluice_fragment::Table;
use sluice_seams::{Freshness, StoreView};
use tokio::time::{Instant, timeout};

use crate::bind::{DATASET_SCHEMA, find_copy};
use crate::system::SystemTable;
use crate::{QueryError, Router, edge};

/// A new table or column must show within five seconds.
const MAX_AGE: Duration = Duration::from_secs(2);

/// How long a listing waits for a store before it goes on with what it knew, or without it.
const STORE_WAIT: Duration = Duration::from_secs(3);

pub const TABLE: &str = "TABLE";
pub const VIEW: &str = "VIEW";
pub const SYSTEM_TABLE: &str = "SYSTEM TABLE";

pub struct Listed {
    pub catalog: String,
    pub schema: String,
    pub name: String,
    pub kind: &'static str,
    pub columns: Schema,
    pub primary_key: Vec<String>,
}

impl Listed {
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.columns.fields().iter().map(AsRef::as_ref)
    }

    fn new(catalog: &str, table: &Table) -> Self {
        let plain = edge::schema(&table.arrow_schema());
        let with_nullability = plain.fields().iter().zip(&table.columns);
        let columns = with_nullability.map(|(field, column)| field.as_ref().clone().with_nullable(column.nullable));
        Self {
            catalog: catalog.to_owned(),
            schema: table.schema.clone(),
            name: table.name.clone(),
            kind: if table.view { VIEW } else { TABLE },
            columns: Schema::new(columns.collect::<Vec<_>>()),
            primary_key: table.primary_key.clone(),
        }
    }
}

impl Router {
    /// Whether each dataset's copy exists and can be read, for those whose store answers.
    pub async fn dataset_faults(&self) -> Vec<(&str, QueryError)> {
        let mut faults = Vec::new();
        for (name, dataset) in &self.datasets {
            if let Ok(view) = self.gateway.store(&dataset.store, Freshness::LastKnown).await {
                faults.extend(find_copy(&dataset.store, &view, dataset).err().map(|fault| (name.as_str(), fault)));
            }
        }
        faults
    }

    pub(crate) fn catalogs(&self) -> impl Iterator<Item = &str> {
        self.stores.keys().map(String::as_str).chain([BUILT_IN_CATALOG])
    }

    /// The tables of one catalog, or of all. A store that is down shows what it last held, if that is known.
    pub(crate) async fn listing(&self, catalog: Option<&str>) -> Vec<Listed> {
        let is_wanted = |name: &str| catalog.is_none_or(|catalog| catalog == name);
        let holds_a_dataset = |store: &str| self.datasets.values().any(|dataset| dataset.store == store);
        let stores = self
            .stores
            .keys()
            .filter(|store| is_wanted(store) || (is_wanted(BUILT_IN_CATALOG) && holds_a_dataset(store)));
        let views: Vec<_> =
            join_all(stores.map(async |store| Some((store.as_str(), self.recent_view(store).await?)))).await;
        let views: Vec<_> = views.into_iter().flatten().collect();

        let in_stores =
            views.iter().flat_map(|(store, view)| view.tables.iter().map(|table| Listed::new(store, table)));
        let datasets = self.datasets.iter().filter_map(|(name, dataset)| {
            let (store, view) = views.iter().find(|(store, _)| dataset.store == *store)?;
            let copy = Listed::new(BUILT_IN_CATALOG, &*find_copy(store, view, dataset).ok()?);
            let primary_key = if dataset.key.is_empty() { copy.primary_key } else { dataset.key.clone() };
            Some(Listed { schema: DATASET_SCHEMA.into(), name: name.clone(), kind: TABLE, primary_key, ..copy })
        });
        let system = SystemTable::ALL.into_iter().map(|table| Listed {
            catalog: BUILT_IN_CATALOG.into(),
            schema: table.name().0.into(),
            name: table.name().1.into(),
            kind: SYSTEM_TABLE,
            columns: edge::schema(&table.schema()),
            primary_key: Vec::new(),
        });
        in_stores.chain(datasets).chain(system).filter(|table| is_wanted(&table.catalog)).collect()
    }

    async fn recent_view(&self, store: &str) -> Option<Arc<StoreView>> {
        let since = Instant::now().checked_sub(MAX_AGE).unwrap_or_else(Instant::now);
        match timeout(STORE_WAIT, self.gateway.store(store, Freshness::Since(since))).await {
            Ok(Ok(view)) => Some(view),
            _ => timeout(Duration::ZERO, self.gateway.store(store, Freshness::LastKnown)).await.ok()?.ok(),
        }
    }
}
