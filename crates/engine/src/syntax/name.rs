//! How a name in SQL matches a name in a catalog.

use std::fmt;

use datafusion::sql::planner::IdentNormalizer;
use datafusion::sql::sqlparser::ast::{Ident, ObjectName, ObjectNamePart};

use crate::SqlError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    text: String,
    quoted: bool,
}

impl Name {
    pub fn unquoted(text: &str) -> Self {
        Self { text: text.to_owned(), quoted: false }
    }

    pub(crate) fn parts(name: &ObjectName) -> Vec<Self> {
        name.0.iter().filter_map(ObjectNamePart::as_ident).map(Self::from).collect()
    }

    /// Whether this could mean `candidate`, if there were no others.
    pub fn could_mean(&self, candidate: &str) -> bool {
        let lower = |text| str::chars(text).flat_map(char::to_lowercase);
        if self.quoted { self.text == candidate } else { lower(&self.text).eq(lower(candidate)) }
    }

    /// The candidate that this means. A quoted name matches exactly. An unquoted one matches whatever the letter
    /// case: a lower-case candidate first, and otherwise the only other.
    pub fn pick<'a, T>(
        &self,
        candidates: impl IntoIterator<Item = T>,
        spelling: impl Fn(&T) -> &'a str,
    ) -> Result<Option<T>, SqlError> {
        let mut matches: Vec<T> = candidates.into_iter().filter(|each| self.could_mean(spelling(each))).collect();
        let Some(first) = matches.first().map(&spelling) else { return Ok(None) };
        if matches.iter().all(|each| spelling(each) == first) {
            return Ok(Some(matches.swap_remove(0)));
        }
        let lower = self.text.to_lowercase();
        let candidates = matches.iter().map(|each| format!("\"{}\"", spelling(each))).collect();
        let exact = matches.into_iter().find(|each| spelling(each) == lower);
        exact.map(Some).ok_or(SqlError::Ambiguous { name: self.text.clone(), candidates })
    }
}

impl From<&Ident> for Name {
    fn from(ident: &Ident) -> Self {
        Self { text: ident.value.clone(), quoted: ident.quote_style.is_some() }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.quoted { write!(f, "\"{}\"", self.text) } else { f.write_str(&self.text) }
    }
}

/// The name that DataFusion makes of `ident`.
pub fn normalized(ident: &Ident) -> String {
    IdentNormalizer::default().normalize(ident.clone())
}
