//! `${NAME}` in a string.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    #[error("the environment variable {0} is not set")]
    Unset(String),
    #[error("a ${{ has no closing }}")]
    Unclosed,
}

/// Replaces each `${NAME}` with what `lookup` finds.
///
/// Inside a URL's user or password the value is percent-encoded, so that an `@` or `/` in it stays part of it.
pub fn expand(template: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String, TemplateError> {
    let credentials = template.find("://").zip(template.rfind('@')).map(|(scheme, at)| scheme..at);
    let mut expanded = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("${") {
        let (name, after) = after.split_once('}').ok_or(TemplateError::Unclosed)?;
        let value = lookup(name).ok_or_else(|| TemplateError::Unset(name.to_owned()))?;
        let position = template.len() - rest.len() + before.len();
        expanded.push_str(before);
        if credentials.as_ref().is_some_and(|credentials| credentials.contains(&position)) {
            expanded.extend(utf8_percent_encode(&value, NON_ALPHANUMERIC));
        } else {
            expanded.push_str(&value);
        }
        rest = after;
    }
    Ok(expanded + rest)
}

pub fn expand_from_environment(template: &str) -> Result<String, TemplateError> {
    expand(template, |name| std::env::var(name).ok())
}
