//! Names a SELECT's columns.
//!
//! An expression without an alias is named by its text. DataFusion refuses two columns of one name, unless they come
//! from different tables, so a repeat gets `:1`, `:2` and so on.

use std::collections::HashMap;

use datafusion::sql::sqlparser::ast::{Ident, SelectItem};

use super::scope::Origin;

/// What one item of the select list yields. A relation is known by its position in FROM.
pub enum Output {
    All(Vec<(usize, String)>),
    Column(Option<usize>, String),
    Named(String),
}

impl Output {
    pub fn of(column: String, origin: Option<&Origin>) -> Self {
        match origin {
            Some(Origin::Merged(_)) => Self::Named(column),
            Some(Origin::Relation(position)) => Self::Column(Some(*position), column),
            None => Self::Column(None, column),
        }
    }
}

/// Aliases the items that need it, and returns the names of all columns.
pub fn name_outputs(items: &mut [SelectItem], outputs: Vec<Output>) -> Vec<String> {
    // For each name in use, the relations whose column it is; `None` for an alias. A star cannot be renamed.
    let mut taken: HashMap<String, Vec<Option<usize>>> = HashMap::new();
    for output in &outputs {
        if let Output::All(columns) = output {
            columns.iter().for_each(|(relation, name)| taken.entry(name.clone()).or_default().push(Some(*relation)));
        }
    }
    let mut names = Vec::new();
    for (item, output) in items.iter_mut().zip(outputs) {
        let (relation, name, needs_alias) = match output {
            Output::All(columns) => {
                names.extend(columns.into_iter().map(|(_, name)| name));
                continue;
            }
            Output::Column(relation, name) => (relation, name, false),
            Output::Named(name) => (None, name, true),
        };
        let users = taken.entry(name.clone()).or_default();
        let clashes =
            users.iter().any(|user| user.is_none() || *user == relation) || (needs_alias && !users.is_empty());
        let name = if clashes { format!("{name}:{}", users.len()) } else { name };
        users.push(relation);
        if let SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } = item
            && (needs_alias || clashes)
        {
            *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias: Ident::with_quote('"', &name) };
        }
        names.push(name);
    }
    names
}
