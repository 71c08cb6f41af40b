//! `classes.toml`: the service tiers.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::parse_duration;
use crate::section::{Faults, Section};

/// The policy that applies without a file, and that a file adds to.
pub const BUILT_IN_CLASSES: &str = include_str!("../../../policies/classes.toml");

const DEFAULT_DEADLINE: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Default)]
pub struct Classes {
    pub default: String,
    pub by_name: BTreeMap<String, Class>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    pub deadline: Duration,
    pub max_staleness: Duration,
    /// `None` means the same as `max_staleness`.
    pub fallback_staleness: Option<Duration>,
    pub partial: Partial,
    pub max_cost: Option<f64>,
}

/// The least complete answer that a caller accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partial {
    Never,
    Subset,
    Approximate,
}

impl Partial {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text {
            "never" => Ok(Self::Never),
            "subset" => Ok(Self::Subset),
            "approximate" => Ok(Self::Approximate),
            _ => Err("never, subset or approximate"),
        }
    }
}

impl Default for Class {
    fn default() -> Self {
        Self {
            deadline: DEFAULT_DEADLINE,
            max_staleness: Duration::ZERO,
            fallback_staleness: None,
            partial: Partial::Never,
            max_cost: None,
        }
    }
}

impl Classes {
    pub(crate) fn built_in() -> Self {
        let mut classes = Self::default();
        classes.read(Section::parse("built-in classes", BUILT_IN_CLASSES, &Faults::default()));
        classes
    }

    /// Adds a file's classes. One that exists already keeps the settings that the file leaves out.
    pub(crate) fn read(&mut self, mut file: Section) {
        for (name, mut section) in file.named_sections("classes") {
            let class = self.by_name.entry(name).or_default();
            class.deadline = section.parsed("deadline", parse_duration).unwrap_or(class.deadline);
            class.max_staleness = section.parsed("max_staleness", parse_duration).unwrap_or(class.max_staleness);
            class.fallback_staleness =
                section.parsed("fallback_staleness", parse_duration).or(class.fallback_staleness);
            class.partial = section.parsed("partial", Partial::parse).unwrap_or(class.partial);
            class.max_cost = section.amount("max_cost").or(class.max_cost);
        }
        match file.string("default") {
            Some(default) if self.by_name.contains_key(&default) => self.default = default,
            Some(_) => file.fault("default", format!("must be one of the classes: {}", self.names())),
            None => {}
        }
    }

    pub fn names(&self) -> String {
        self.by_name.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }
}
