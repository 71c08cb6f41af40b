//! `sluice demo`: sample stores in a temporary folder, and a tour of queries over them.

mod stores;

use std::io::{Write, stdout};
use std::process::ExitCode;

use sluice_config::Config;
use sluice_router::Options;

use crate::arguments::Demo;
use crate::client::Client;
use crate::output::Format;
use crate::serve;
use crate::services::Services;
use crate::signals::StopSignals;
use crate::sql::run_statement;

const CONFIG: &str = r#"
[stores.shop]
url = "sqlite:shop.db"

[stores.lake]
url = "lake"

[datasets.orders]
copies = ["lake.orders"]
"#;

const TOUR: [(&str, &str); 5] = [
    (
        "There are two stores: shop is a SQLite file, and lake is a folder of Parquet and CSV files.",
        "SELECT table_catalog AS store, table_name\nFROM information_schema.tables\nWHERE table_catalog <> 'sluice'",
    ),
    (
        "One query joins all three formats. The dataset orders is a bare name for lake.orders.",
        "SELECT c.region, sum(o.quantity * p.price) AS revenue, t.target\nFROM orders o\n\
         JOIN shop.customers c ON c.id = o.customer_id\nJOIN shop.products p ON p.id = o.product_id\n\
         JOIN lake.targets t ON t.region = c.region\nGROUP BY c.region, t.target\nORDER BY revenue DESC",
    ),
    (
        "SQL has one meaning in every store. SQLite itself would add these prices as floats, and match 'LAMP' too.",
        "SELECT count(*) AS lamps, sum(price) AS total, 0.1 + 0.2 = 0.3 AS exact\nFROM shop.products\nWHERE name LIKE 'Lamp%'",
    ),
    (
        "A store gets the work that it does exactly. EXPLAIN shows its SQL, and why the rest stays local.",
        "EXPLAIN SELECT id\nFROM shop.customers\nWHERE id < 100 AND upper(region) = 'NORTH'",
    ),
    (
        "Every answer has a receipt, which system.queries keeps.",
        "SELECT id, status, rows, planning_ms, execution_ms\nFROM system.queries\nWHERE sql LIKE '%revenue%'",
    ),
];

pub async fn run(arguments: Demo) -> anyhow::Result<ExitCode> {
    let folder = tempfile::Builder::new().prefix("sluice-demo-").tempdir()?;
    stores::build(folder.path())?;
    let config_file = folder.path().join("sluice.toml");
    std::fs::write(&config_file, format!("[listen]\nflight = \"127.0.0.1:{}\"\n{CONFIG}", arguments.port))?;
    let config = Config::load(&config_file)?;
    let services = Services::start(&config).await?;

    let client = Client::Embedded { services: services.clone(), options: Options::default() };
    for (step, (story, sql)) in TOUR.into_iter().enumerate() {
        writeln!(stdout(), "{}. {story}\n\n   {}\n", step + 1, sql.replace('\n', "\n   "))?;
        run_statement(&client, sql, Format::Table).await?;
        writeln!(stdout())?;
    }
    if !arguments.serve {
        writeln!(stdout(), "Next: `sluice demo --serve` keeps these stores up, and `sluice init` starts on your own.")?;
        return Ok(ExitCode::SUCCESS);
    }
    let (stop, listener) = (StopSignals::listen()?, serve::listen(&config).await?);
    writeln!(stdout(), "Serving until Ctrl-C. Try: sluice sql --endpoint grpc://{}", listener.local_addr()?)?;
    serve::until(stop, &services, listener).await
}
