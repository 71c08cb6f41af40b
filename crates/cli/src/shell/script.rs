//! Splits text into statements.

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Location, Token, Tokenizer};

/// The statements that end with a semicolon, and any text after the last of them that is more than comments.
pub fn split_statements(script: &str) -> (Vec<&str>, Option<&str>) {
    let mut tokens = Vec::new();
    // An unclosed quote or comment ends the tokens early, and leaves the rest unfinished.
    let is_cut_short = Tokenizer::new(&GenericDialect, script).tokenize_with_location_into_buf(&mut tokens).is_err();
    let mut positions = positions(script);
    let (mut statements, mut start, mut has_content) = (Vec::new(), 0, false);
    for token in tokens {
        match token.token {
            Token::Whitespace(_) => {}
            Token::SemiColon => {
                let Some((end, _)) = positions.find(|(_, location)| *location == token.span.start) else { break };
                statements.extend(has_content.then(|| script[start..end].trim()));
                (start, has_content) = (end + 1, false);
            }
            _ => has_content = true,
        }
    }
    (statements, (has_content || is_cut_short).then(|| script[start..].trim()))
}

/// Each character's offset, with the line and column that the tokenizer gives it.
fn positions(script: &str) -> impl Iterator<Item = (usize, Location)> {
    script.char_indices().scan(Location::new(1, 1), |next, (offset, character)| {
        let here = *next;
        *next =
            if character == '\n' { Location::new(here.line + 1, 1) } else { Location::new(here.line, here.column + 1) };
        Some((offset, here))
    })
}
