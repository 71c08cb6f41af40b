//! `sluice init`.

use std::fs::File;
use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, bail};
use sluice_config::BUILT_IN_CLASSES;

use crate::arguments::WithConfig;

const STARTER: &str = include_str!("starter.toml");

pub fn run(arguments: &WithConfig) -> anyhow::Result<ExitCode> {
    let policies = arguments.config.with_file_name("policies");
    let files = [(arguments.config.clone(), STARTER), (policies.join("classes.toml"), BUILT_IN_CLASSES)];
    if let Some((path, _)) = files.iter().find(|(path, _)| path.exists()) {
        bail!("{} exists already, so nothing was written", path.display());
    }
    std::fs::create_dir_all(&policies).with_context(|| format!("cannot create {}", policies.display()))?;
    let mut out = std::io::stdout().lock();
    for (path, text) in files {
        let write = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        write.with_context(|| format!("cannot write {}", path.display()))?;
        writeln!(out, "wrote {}", path.display())?;
    }
    writeln!(out, "Add your stores to it, then run `sluice check`.")?;
    Ok(ExitCode::SUCCESS)
}
