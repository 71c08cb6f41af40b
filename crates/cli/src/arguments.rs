//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::output::Format;

pub const DEFAULT_CONFIG: &str = "sluice.toml";

/// One SQL endpoint over PostgreSQL, MySQL, SQLite and files.
#[derive(Parser)]
#[command(name = "sluice", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Builds sample stores and runs a short tour of queries over them
    Demo(Demo),
    /// Writes a commented starter configuration and policies
    Init(WithConfig),
    /// Reports every fault in the configuration and policies, and reaches each store
    Check(WithConfig),
    /// Serves Arrow Flight SQL
    Serve(WithConfig),
    /// Runs SQL, or opens a shell
    Sql(Box<Sql>),
}

#[derive(Args)]
pub struct Demo {
    /// Stays up afterwards, serving the sample stores over Flight SQL
    #[arg(long)]
    pub serve: bool,
    /// The loopback port to serve on
    #[arg(long, default_value_t = 50051, requires = "serve")]
    pub port: u16,
}

#[derive(Args)]
pub struct WithConfig {
    /// The configuration file
    #[arg(long, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    pub config: PathBuf,
}

#[derive(Args)]
pub struct Sql {
    /// Statements, separated by semicolons. Without any, they are read from standard input
    pub sql: Option<String>,
    /// The configuration file [default: sluice.toml, unless --store is given]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A store to query, such as shop=postgres://host/db or lake=./data. May be repeated
    #[arg(long, value_name = "NAME=URL")]
    pub store: Vec<String>,
    /// A running server to query instead, such as grpc://127.0.0.1:50051
    #[arg(long, value_name = "URL", conflicts_with_all = ["config", "store"])]
    pub endpoint: Option<String>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t = Format::Table)]
    pub format: Format,
    #[command(flatten)]
    pub options: QueryOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Query options")]
pub struct QueryOptions {
    /// The service class
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// When to give up, such as 250ms, 5s or 1h
    #[arg(long, value_name = "DURATION")]
    deadline: Option<String>,
    /// How old the data may be
    #[arg(long, value_name = "DURATION")]
    max_staleness: Option<String>,
    /// How old the data may be when nothing fresher answers
    #[arg(long, value_name = "DURATION")]
    fallback_staleness: Option<String>,
    /// The most that the query may cost
    #[arg(long, value_name = "NUMBER")]
    max_cost: Option<String>,
    /// The least complete answer to accept
    #[arg(long, value_name = "never|subset|approximate")]
    partial: Option<String>,
    /// Whether a cached result may be used
    #[arg(long, value_name = "on|off")]
    cache: Option<String>,
    /// Whether stores may filter, aggregate and limit
    #[arg(long, value_name = "on|off")]
    pushdown: Option<String>,
    /// The largest row that a server may send [default: 16MB]
    #[arg(long, value_name = "SIZE")]
    max_row_size: Option<String>,
}

impl QueryOptions {
    /// The options that were given, by the names of their headers without the prefix.
    pub fn given(self) -> Vec<(&'static str, String)> {
        let all = [
            ("class", self.class),
            ("deadline", self.deadline),
            ("max-staleness", self.max_staleness),
            ("fallback-staleness", self.fallback_staleness),
            ("max-cost", self.max_cost),
            ("partial", self.partial),
            ("cache", self.cache),
            ("pushdown", self.pushdown),
            ("max-row-size", self.max_row_size),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
