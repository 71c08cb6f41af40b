//! Completes keywords, and the names of stores, tables and columns.

use std::collections::BTreeSet;

use arrow::array::{AsArray, RecordBatch};
use futures::TryStreamExt;
use rustyline::completion::{Completer, extract_word};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

use crate::client::Client;

const KEYWORDS: &str = "ANALYZE BETWEEN CASE CAST DESC DESCRIBE DISTINCT ELSE EXCEPT EXISTS EXPLAIN FROM GROUP HAVING \
                        INTERSECT JOIN LEFT LIKE LIMIT NULL OFFSET ORDER SELECT SHOW TABLES THEN UNION USING WHEN WHERE WITH";

const NAMES: &str = "
    SELECT column_name FROM information_schema.columns WHERE table_catalog <> 'sluice'
    UNION SELECT CASE
        WHEN table_catalog <> 'sluice' THEN table_catalog || '.' || table_name
        WHEN table_schema = 'public' THEN table_name
        ELSE table_schema || '.' || table_name
    END FROM information_schema.tables";

pub struct Words(BTreeSet<String>);

impl Words {
    /// If the names cannot be listed, keywords are still worth completing.
    pub async fn load(client: &Client) -> Self {
        let listed = async { client.query(NAMES).await?.batches.try_collect::<Vec<RecordBatch>>().await };
        let batches = listed.await.unwrap_or_default();
        let names = batches.iter().filter_map(|batch| batch.column(0).as_string_opt::<i32>()).flatten().flatten();
        let is_plain = |name: &&str| name.chars().all(is_in_word);
        Self(names.filter(is_plain).chain(KEYWORDS.split(' ')).map(str::to_owned).collect())
    }

    fn starting_with(&self, prefix: &str) -> Vec<String> {
        let prefix = prefix.to_lowercase();
        self.0.iter().filter(|word| word.to_lowercase().starts_with(&prefix)).cloned().collect()
    }
}

impl Completer for Words {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let (start, word) = extract_word(line, cursor, None, |character| !is_in_word(character));
        let whole = self.starting_with(word);
        Ok(match word.rsplit_once('.') {
            // After a table's alias comes a column.
            Some((alias, column)) if whole.is_empty() => (start + alias.len() + 1, self.starting_with(column)),
            _ => (start, whole),
        })
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.')
}

impl Hinter for Words {
    type Hint = String;
}

impl Highlighter for Words {}

impl Validator for Words {}

impl Helper for Words {}
