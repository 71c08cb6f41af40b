//! Query options. Every door takes the same names and values.

use std::time::Duration;

use sluice_config::{Classes, Partial, parse_bytes, parse_cost, parse_duration};
use sluice_planner::Pushdown;

use crate::QueryError;

#[derive(Clone, Debug)]
pub struct Options {
    class: Option<String>,
    deadline: Option<Duration>,
    max_cost: Option<f64>,
    pub(crate) pushdown: Pushdown,
    /// Set by a door whose clients limit the size of a message.
    pub(crate) max_row_size: Option<usize>,
}

/// A query's class, with its options applied.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    pub class: String,
    pub deadline: Duration,
    pub max_cost: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { class: None, deadline: None, max_cost: None, pushdown: Pushdown::On, max_row_size: None }
    }
}

impl Options {
    /// What makes a header an option.
    pub const PREFIX: &str = "sluice-";

    /// Sets the option whose header is `name` after the prefix.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), QueryError> {
        let outcome = match name {
            "class" => Ok(value).map(|class| self.class = Some(class.to_owned())),
            "deadline" => parse_duration(value).map(|deadline| self.deadline = Some(deadline)),
            "max-cost" => parse_cost(value).map(|cost| self.max_cost = Some(cost)),
            "max-row-size" => parse_bytes(value).map(|bytes| self.max_row_size = Some(bytes)),
            "pushdown" => is_on(value).map(|on| self.pushdown = if on { Pushdown::On } else { Pushdown::Off }),
            // These give leave for an older or lesser answer. Every answer is fresh and whole, which satisfies them all.
            "max-staleness" | "fallback-staleness" => parse_duration(value).map(drop),
            "partial" => Partial::parse(value).map(drop),
            "cache" => is_on(value).map(drop),
            _ => return Err(QueryError::UnknownOption(name.to_owned())),
        };
        outcome.map_err(|expected| QueryError::BadOption { name: name.to_owned(), expected: expected.to_owned() })
    }

    pub(crate) fn terms(&self, classes: &Classes) -> Result<Terms, QueryError> {
        let name = self.class.as_ref().unwrap_or(&classes.default);
        let unknown =
            || QueryError::BadOption { name: "class".into(), expected: format!("one of {}", classes.names()) };
        let class = classes.by_name.get(name).ok_or_else(unknown)?;
        Ok(Terms {
            class: name.clone(),
            deadline: self.deadline.unwrap_or(class.deadline),
            max_cost: self.max_cost.or(class.max_cost),
        })
    }
}

fn is_on(value: &str) -> Result<bool, &'static str> {
    match value {
        "on" => Ok(true),
        "off" => Ok(false),
        _ => Err("on or off"),
    }
}
