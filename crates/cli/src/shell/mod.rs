//! The interactive shell.

mod completion;
mod script;

use std::path::PathBuf;

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::client::Client;
use crate::output::{Format, report};
use crate::sql::run_statement;
use completion::Words;
pub use script::split_statements;

const GREETING: &str =
    "End a statement with a semicolon. Tab completes names, SHOW TABLES lists them, and Ctrl-D leaves.";

pub async fn run(client: &Client, format: Format) -> anyhow::Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).max_history_size(1000)?.build();
    let mut editor: Editor<Words, FileHistory> = Editor::with_config(config)?;
    editor.set_helper(Some(Words::load(client).await));
    // The shell works without a history, for example on the first run or in a read-only home.
    let history = history_file();
    drop(history.as_ref().map(|file| editor.load_history(file)));
    println!("{GREETING}");

    let mut input = String::new();
    loop {
        let prompt = if input.is_empty() { "sluice> " } else { "     -> " };
        match editor.readline(prompt) {
            Ok(line) if input.is_empty() && matches!(line.trim().trim_end_matches(';'), "exit" | "quit" | "\\q") => {
                return Ok(());
            }
            Ok(line) => input += &format!("{line}\n"),
            Err(ReadlineError::Interrupted) => input.clear(),
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
        let (statements, None) = split_statements(&input) else { continue };
        if !statements.is_empty() {
            editor.add_history_entry(input.trim())?;
            drop(history.as_ref().map(|file| editor.append_history(file)));
        }
        for statement in statements {
            if let Err(error) = run_statement(client, statement, format).await {
                report(&error);
                break;
            }
        }
        input.clear();
    }
}

fn history_file() -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("sluice");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}
