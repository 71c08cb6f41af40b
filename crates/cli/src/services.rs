//! Every service in one process, joined by direct calls.

use std::sync::Arc;

use sluice_catalog_gateway::Gateway;
use sluice_config::Config;
use sluice_router::Router;
use sluice_store_adapter::Adapter;

#[derive(Clone)]
pub struct Services {
    adapter: Arc<Adapter>,
    pub gateway: Arc<Gateway>,
    pub router: Arc<Router>,
}

impl Services {
    pub async fn start(config: &Config) -> anyhow::Result<Self> {
        Self::around(Adapter::new(config)?, config).await
    }

    pub async fn around(adapter: Adapter, config: &Config) -> anyhow::Result<Self> {
        let adapter = Arc::new(adapter);
        let gateway = Arc::new(Gateway::start(config.stores.keys().cloned().collect(), adapter.clone()).await?);
        let router = Arc::new(Router::new(config, adapter.clone(), gateway.clone())?);
        Ok(Self { adapter, gateway, router })
    }

    /// Cancels every query, and waits a moment for the cancels to reach the stores.
    pub async fn stop(&self) {
        self.router.cancel_all();
        self.adapter.settle().await;
    }
}
