//! `sluice check`.

use std::io::Write;
use std::process::ExitCode;

use futures::future::join_all;
use sluice_config::{Config, ConfigError, ConfigFault};
use sluice_seams::{CatalogGateway, Freshness};
use sluice_store_adapter::Adapter;

use crate::arguments::WithConfig;
use crate::output::printable;
use crate::services::Services;

pub async fn run(arguments: &WithConfig) -> anyhow::Result<ExitCode> {
    let (mut config, mut faults) = Config::load_despite_faults(&arguments.config)?;
    let (adapter, bad_urls) = Adapter::despite_faults(&config);
    faults.extend(bad_urls);
    config.stores.retain(|store, _| adapter.serves(store));
    let services = Services::around(adapter, &config).await?;

    let mut out = std::io::stdout().lock();
    let views = join_all(config.stores.keys().map(|store| services.gateway.store(store, Freshness::LastKnown))).await;
    for (store, view) in config.stores.keys().zip(&views) {
        let Ok(view) = view else { continue };
        writeln!(out, "ok: store {store} ({}), tables: {}", view.dialect.kind().label(), view.tables.len())?;
        for table in &view.tables {
            let whole = table.unreadable.iter().map(|reason| (table.name.clone(), reason));
            let columns = table
                .columns
                .iter()
                .filter_map(|column| Some((format!("{}.{}", table.name, column.name), column.unreadable.as_ref()?)));
            for (name, reason) in whole.chain(columns) {
                writeln!(out, "{}", printable(&format!("note: {store}.{name} cannot be read: {reason}")))?;
            }
        }
    }
    let unreachable: Vec<_> = views.into_iter().filter_map(Result::err).collect();
    unreachable.iter().for_each(|error| crate::output::report(&error.clone().into()));
    let datasets = services.router.dataset_faults().await;
    faults.extend(datasets.into_iter().map(|(name, fault)| ConfigFault::new(format!("datasets.{name}"), fault)));

    if !faults.is_empty() {
        return Err(ConfigError(faults).into());
    }
    if unreachable.is_empty() {
        writeln!(out, "ok: {}", arguments.config.display())?;
    }
    Ok(if unreachable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
