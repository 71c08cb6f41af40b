//! Reads a TOML table key by key, noting each fault and carrying on. A derived deserializer would stop at the first,
//! and would quote values in its messages.

use std::cell::RefCell;
use std::fmt::Display;

use toml::{Table, Value};

use crate::ConfigFault;
use crate::template::expand_from_environment;

pub type Faults = RefCell<Vec<ConfigFault>>;

/// Keys that were never asked for are reported as unknown when the section is dropped.
pub struct Section<'a> {
    file: &'a str,
    path: String,
    entries: Table,
    known: Vec<&'static str>,
    faults: &'a Faults,
}

impl<'a> Section<'a> {
    pub fn parse(file: &'a str, text: &str, faults: &'a Faults) -> Self {
        let entries = text.parse().unwrap_or_else(|error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let place = format!("{file}, line {}", before.matches('\n').count() + 1);
            faults.borrow_mut().push(ConfigFault::new(place, error.message()));
            Table::new()
        });
        Self { file, path: String::new(), entries, known: Vec::new(), faults }
    }

    /// Notes a fault in `key`, or in the section itself if `key` is empty.
    pub fn fault(&self, key: &str, problem: impl Display) {
        let path = format!("{}{key}", self.path);
        let place = format!("{}: {}", self.file, path.trim_end_matches('.'));
        self.faults.borrow_mut().push(ConfigFault::new(place, problem));
    }

    pub fn require(&self, key: &str) {
        if !self.entries.contains_key(key) {
            self.fault(key, "is missing");
        }
    }

    /// A string as it is written, with any `${NAME}` still in it.
    pub fn template(&mut self, key: &'static str) -> Option<String> {
        self.take(key, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub fn string(&mut self, key: &'static str) -> Option<String> {
        let template = self.template(key)?;
        self.expand(key, &template)
    }

    pub fn strings(&mut self, key: &'static str) -> Option<Vec<String>> {
        let read = |value: Value| value.as_array()?.iter().map(|item| item.as_str().map(str::to_owned)).collect();
        let templates: Vec<String> = self.take(key, "a list of strings", read)?;
        templates.iter().map(|template| self.expand(key, template)).collect()
    }

    /// A string that `parse` understands. Its error says what was expected.
    pub fn parsed<T>(&mut self, key: &'static str, parse: impl Fn(&str) -> Result<T, &'static str>) -> Option<T> {
        parse(&self.string(key)?).map_err(|expected| self.fault(key, format!("must be {expected}"))).ok()
    }

    pub fn count(&mut self, key: &'static str) -> Option<usize> {
        let read = |value: Value| u16::try_from(value.as_integer()?).ok().filter(|count| *count > 0).map(usize::from);
        self.take(key, "a whole number from 1 to 65535", read)
    }

    pub fn amount(&mut self, key: &'static str) -> Option<f64> {
        let read = |value: Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
        self.take(key, "a number that is not negative", |value| read(value).filter(|amount| *amount >= 0.0))
    }

    pub fn section(&mut self, key: &'static str) -> Option<Self> {
        self.known.push(key);
        let value = self.entries.remove(key)?;
        self.child(key, value)
    }

    /// The tables under `key`, which the user names.
    pub fn named_sections(&mut self, key: &'static str) -> Vec<(String, Self)> {
        let Some(mut parent) = self.section(key) else { return Vec::new() };
        let entries = std::mem::take(&mut parent.entries);
        entries.into_iter().filter_map(|(name, value)| parent.child(&name, value).map(|child| (name, child))).collect()
    }

    fn child(&self, key: &str, value: Value) -> Option<Self> {
        let Value::Table(entries) = value else {
            self.fault(key, format!("must be a table, written [{}{key}]", self.path));
            return None;
        };
        let path = format!("{}{key}.", self.path);
        Some(Self { file: self.file, path, entries, known: Vec::new(), faults: self.faults })
    }

    fn take<T>(&mut self, key: &'static str, expected: &str, read: impl Fn(Value) -> Option<T>) -> Option<T> {
        self.known.push(key);
        let value = read(self.entries.remove(key)?);
        if value.is_none() {
            self.fault(key, format!("must be {expected}"));
        }
        value
    }

    fn expand(&self, key: &str, template: &str) -> Option<String> {
        expand_from_environment(template).map_err(|error| self.fault(key, error)).ok()
    }
}

impl Drop for Section<'_> {
    fn drop(&mut self) {
        for key in self.entries.keys() {
            self.fault(key, format!("is not a known key; the keys here are {}", self.known.join(", ")));
        }
    }
}
