//! The `sluice` binary: the command line, and the one place where the services are wired together.

mod arguments;
mod check;
mod client;
mod demo;
mod init;
mod output;
mod serve;
mod services;
mod shell;
mod signals;
mod sql;

use std::io::{ErrorKind, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use sluice_config::{ConfigError, ConfigFault};
use tracing_subscriber::EnvFilter;

use arguments::{Arguments, Command};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Planning recurses as deep as a statement nests. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 128 << 20;

const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    let level = if matches!(command, Command::Serve(_)) { "warn,sluice=info" } else { "off" };
    let filter = EnvFilter::try_from_env("SLUICE_LOG").unwrap_or_else(|_| EnvFilter::new(level));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();

    run(command).unwrap_or_else(|error| {
        // Whoever reads the output has seen enough of it.
        if error
            .chain()
            .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
            .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        output::report(&error);
        if error.is::<ConfigError>() || error.is::<ConfigFault>() { BAD_USAGE.into() } else { ExitCode::FAILURE }
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Demo(arguments) => demo::run(arguments).await,
            Command::Init(arguments) => init::run(&arguments),
            Command::Check(arguments) => check::run(&arguments).await,
            Command::Serve(arguments) => serve::run(&arguments).await,
            Command::Sql(arguments) => sql::run(*arguments).await,
        }
    });
    // A file that is still being inspected must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
