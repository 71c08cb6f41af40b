//! The most recent queries, in memory.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use sluice_seams::QueryRecord;

const MAX_QUERIES: usize = 10_000;

/// With `MAX_QUERIES`, this bounds the history's memory.
const MAX_TEXT_BYTES: usize = 4096;

#[derive(Default)]
pub struct History(Mutex<VecDeque<Arc<QueryRecord>>>);

impl History {
    pub fn push(&self, mut query: QueryRecord) {
        for text in std::iter::once(&mut query.sql).chain(&mut query.error).filter(|text| text.len() > MAX_TEXT_BYTES) {
            *text = format!("{}…", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        }
        let mut queries = self.0.lock();
        if queries.len() == MAX_QUERIES {
            queries.pop_front();
        }
        queries.push_back(Arc::new(query));
    }

    pub fn all(&self) -> Vec<Arc<QueryRecord>> {
        self.0.lock().iter().cloned().collect()
    }
}
