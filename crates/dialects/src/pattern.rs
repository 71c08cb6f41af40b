//! LIKE patterns, taken apart so that each store can be given them in a spelling that no setting changes.

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Literal(char),
    One,
    Many,
}

pub struct Pattern(Vec<Piece>);

impl Pattern {
    /// `None` when the pattern ends inside an escape, where engines disagree.
    pub fn parse(pattern: &str) -> Option<Self> {
        let mut pieces = Vec::new();
        let mut chars = pattern.chars();
        while let Some(next) = chars.next() {
            pieces.push(match next {
                '\\' => Piece::Literal(chars.next()?),
                '_' => Piece::One,
                '%' => Piece::Many,
                other => Piece::Literal(other),
            });
        }
        Some(Self(pieces))
    }

    /// The pattern that every match's fixed beginning satisfies, if there is such a beginning.
    pub fn prefix(&self) -> Option<Self> {
        let mut pieces: Vec<_> =
            self.0.iter().copied().take_while(|piece| matches!(piece, Piece::Literal(_))).collect();
        (!pieces.is_empty()).then(|| {
            pieces.push(Piece::Many);
            Self(pieces)
        })
    }

    /// For `LIKE ... ESCAPE '!'`.
    pub fn like(&self) -> String {
        self.spell('_', '%', |literal| matches!(literal, '%' | '_' | '!').then(|| format!("!{literal}")))
    }

    /// For `GLOB`.
    pub fn glob(&self) -> String {
        self.spell('?', '*', |literal| matches!(literal, '*' | '?' | '[').then(|| format!("[{literal}]")))
    }

    fn spell(&self, one: char, many: char, escape: impl Fn(char) -> Option<String>) -> String {
        let spell_piece = |piece: &Piece| match *piece {
            Piece::One => one.to_string(),
            Piece::Many => many.to_string(),
            Piece::Literal(literal) => escape(literal).unwrap_or_else(|| literal.to_string()),
        };
        self.0.iter().map(spell_piece).collect()
    }
}
