//! `sluice sql`.

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, bail};
use futures::TryStreamExt;
use sluice_config::{Config, ConfigFault};
use sluice_router::Options;
use tokio::task::block_in_place;
use tokio_util::task::AbortOnDropHandle;

use crate::arguments::{DEFAULT_CONFIG, Sql};
use crate::client::Client;
use crate::output::{Format, Progress, Summary};
use crate::services::Services;
use crate::shell::{self, split_statements};
use crate::signals::StopSignals;

pub async fn run(arguments: Sql) -> anyhow::Result<ExitCode> {
    let Sql { sql, config, store, endpoint, format, options } = arguments;
    if format == Format::Parquet && std::io::stdout().is_terminal() {
        return Err(ConfigFault::new("--format parquet", "redirect the output to a file").into());
    }
    let (given, mut options) = (options.given(), Options::default());
    for (name, value) in &given {
        options.set(name, value).map_err(|error| ConfigFault::new(format!("--{name}"), error))?;
    }
    let client = match endpoint {
        Some(endpoint) => Client::connect(&endpoint, &given).await?,
        None => {
            Client::Embedded { services: Services::start(&configuration(config.as_deref(), &store)?).await?, options }
        }
    };
    let outcome = match sql {
        Some(sql) => run_script(&client, &sql, format).await,
        None if std::io::stdin().is_terminal() => shell::run(&client, format).await,
        None => {
            run_script(
                &client,
                &std::io::read_to_string(std::io::stdin()).context("cannot read standard input")?,
                format,
            )
            .await
        }
    };
    client.close().await;
    outcome.map(|()| ExitCode::SUCCESS)
}

fn configuration(path: Option<&Path>, stores: &[String]) -> anyhow::Result<Config> {
    let default = Some(Path::new(DEFAULT_CONFIG)).filter(|default| stores.is_empty() && default.exists());
    let mut config = match path.or(default) {
        Some(path) => Config::load(path)?,
        None => Config::empty(std::env::temp_dir()),
    };
    for store in stores {
        let (name, url) = store.split_once('=').ok_or_else(|| ConfigFault::new("--store", "must be NAME=URL"))?;
        config.add_store(name, url)?;
    }
    Ok(config)
}

async fn run_script(client: &Client, script: &str, format: Format) -> anyhow::Result<()> {
    let (mut statements, rest) = split_statements(script.trim_start_matches('\u{feff}'));
    statements.extend(rest);
    if statements.len() != 1 && (statements.is_empty() || format == Format::Parquet) {
        return Err(
            ConfigFault::new("sluice sql", format!("needs one statement here, and has {}", statements.len())).into()
        );
    }
    for statement in statements {
        run_statement(client, statement, format).await?;
    }
    Ok(())
}

/// Prints a statement's rows as they come. A signal cancels it.
pub async fn run_statement(client: &Client, sql: &str, format: Format) -> anyhow::Result<()> {
    let (client, sql, stop) = (client.clone(), sql.to_owned(), StopSignals::listen()?);
    let print = async move {
        let (started, progress) = (Instant::now(), Progress::start());
        let mut rows = client.query(&sql).await?;
        let mut writer = format.writer(&rows.schema)?;
        let mut count = 0;
        while let Some(batch) = rows.batches.try_next().await? {
            count += batch.num_rows();
            // Standard output may be a pipe that is not being read.
            block_in_place(|| progress.update(count, || writer.write(&batch)))?;
        }
        progress.clear();
        block_in_place(|| writer.finish(&Summary { rows: count, status: rows.status(), elapsed: started.elapsed() }))?;
        Ok(std::io::stdout().flush()?)
    };
    // On a task of its own, so that a signal is seen whatever it is doing.
    tokio::select! {
        printed = AbortOnDropHandle::new(tokio::spawn(print)) => printed?,
        () = stop.received() => bail!("cancelled"),
    }
}
