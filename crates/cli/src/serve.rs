//! `sluice serve`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use sluice_config::{Config, ConfigFault};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tracing::info;

use crate::arguments::WithConfig;
use crate::services::Services;
use crate::signals::StopSignals;

/// How long queries under way may go on after a signal to stop.
const DRAIN_WAIT: Duration = Duration::from_secs(5);

pub async fn run(arguments: &WithConfig) -> anyhow::Result<ExitCode> {
    let config = Config::load(&arguments.config)?;
    let services = Services::start(&config).await?;
    let (stop, listener) = (StopSignals::listen()?, listen(&config).await?);
    info!(flight = %listener.local_addr()?, stores = config.stores.len(), "ready");
    until(stop, &services, listener).await
}

pub async fn listen(config: &Config) -> anyhow::Result<TcpListener> {
    let address =
        config.flight.ok_or_else(|| ConfigFault::new("listen", "names no door; add flight = \"127.0.0.1:50051\""))?;
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

pub async fn until(stop: StopSignals, services: &Services, listener: TcpListener) -> anyhow::Result<ExitCode> {
    let stopping = Notify::new();
    let drained = async {
        stop.received().await;
        info!("stopping");
        stopping.notify_one();
        tokio::time::sleep(DRAIN_WAIT).await;
    };
    tokio::select! {
        served = sluice_router::flight::serve(services.router.clone(), listener, stopping.notified()) => served?,
        () = drained => {}
    }
    services.stop().await;
    Ok(ExitCode::SUCCESS)
}
