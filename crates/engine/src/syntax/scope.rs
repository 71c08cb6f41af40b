//! The columns that one SELECT can name.

use datafusion::sql::sqlparser::ast::{BinaryOperator, Expr, Ident, TableAlias};

use super::Name;
use super::build::{binary, call};
use super::name::normalized;
use crate::SqlError;

#[derive(Clone, Default)]
pub struct Relation {
    /// Its alias, or the parts of its name, as DataFusion spells them.
    pub path: Vec<String>,
    pub columns: Vec<String>,
}

impl Relation {
    pub fn aliased(mut columns: Vec<String>, alias: Option<&TableAlias>) -> Self {
        let Some(alias) = alias else { return Self { path: Vec::new(), columns } };
        if !alias.columns.is_empty() {
            columns = alias.columns.iter().map(|column| normalized(&column.name)).collect();
        }
        Self { path: vec![normalized(&alias.name)], columns }
    }
}

/// A column that an unqualified name or a star can mean.
#[derive(Clone)]
pub struct Visible {
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    /// A position in the scope's relations.
    Relation(usize),
    /// The one column that USING makes of two.
    Merged(Box<Expr>),
}

/// Which side of a join has a value in every row.
#[derive(Clone, Copy)]
pub enum Preserved {
    Left,
    Right,
    Neither,
}

#[derive(Default)]
pub struct Scope {
    pub relations: Vec<Relation>,
    /// In the order in which a star lists them.
    pub visible: Vec<Visible>,
}

impl Scope {
    pub fn of(relation: Relation) -> Self {
        let mut scope = Self::default();
        scope.add(relation);
        scope
    }

    pub fn add(&mut self, relation: Relation) {
        let origin = Origin::Relation(self.relations.len());
        self.visible.extend(relation.columns.iter().map(|name| Visible { name: name.clone(), origin: origin.clone() }));
        self.relations.push(relation);
    }

    /// Finds the column that `idents` name, and respells them as it is spelled. Parts after the column are the fields
    /// of a struct.
    pub fn column(&self, idents: &mut [Ident]) -> Result<Option<Origin>, SqlError> {
        for column_at in (1..idents.len().min(4)).rev() {
            let (qualifier, [column, ..]) = idents.split_at_mut(column_at) else { continue };
            if let Some(relation) = self.relation(qualifier)?
                && let Some(name) = only(column, &self.relations[relation].columns, String::as_str)?
            {
                respell(column, name);
                return Ok(Some(Origin::Relation(relation)));
            }
        }
        let Some(first) = idents.first_mut() else { return Ok(None) };
        let found = only(first, &self.visible, |visible| &visible.name)?;
        Ok(found.inspect(|visible| respell(first, &visible.name)).map(|visible| visible.origin.clone()))
    }

    /// The position of the relation whose name ends in `qualifier`, which is respelled to match.
    pub fn relation(&self, qualifier: &mut [Ident]) -> Result<Option<usize>, SqlError> {
        let Some((table, rest)) = qualifier.split_last_mut() else { return Ok(None) };
        let is_in_place = |(_, relation): &(usize, &Relation)| {
            let before = relation.path.iter().rev().skip(1);
            !relation.path.is_empty()
                && rest.iter().rev().zip(before).all(|(part, spelled)| Name::from(part).could_mean(spelled))
        };
        let candidates = self.relations.iter().enumerate().filter(is_in_place);
        let found =
            Name::from(&*table).pick(candidates, |(_, relation)| relation.path.last().map_or("", String::as_str))?;
        Ok(found.map(|(position, relation)| {
            qualifier
                .iter_mut()
                .rev()
                .zip(relation.path.iter().rev())
                .for_each(|(part, spelled)| respell(part, spelled));
            position
        }))
    }

    pub fn expression(&self, visible: &Visible) -> Expr {
        match &visible.origin {
            Origin::Merged(expr) => expr.as_ref().clone(),
            Origin::Relation(position) => {
                let parts = self.relations[*position].path.iter().chain([&visible.name]);
                Expr::CompoundIdentifier(parts.map(|part| Ident::with_quote('"', part)).collect())
            }
        }
    }

    /// The names that a NATURAL join uses, of the sides that start at `left` and `right` among the visible columns.
    pub fn shared_names(&self, left: usize, right: usize) -> Vec<Ident> {
        let is_shared =
            |name: &Ident| self.visible[right..].iter().any(|other| Name::from(name).could_mean(&other.name));
        self.visible[left..right].iter().map(|visible| Ident::new(&visible.name)).filter(is_shared).collect()
    }

    /// Makes one column of each pair that USING names, and returns the join's condition.
    pub fn merge(
        &mut self,
        (left, right): (usize, usize),
        names: &[Ident],
        preserved: Preserved,
    ) -> Result<Option<Expr>, SqlError> {
        let mut right_side = self.visible.split_off(right);
        let mut left_side = self.visible.split_off(left);
        let mut equalities = Vec::new();
        for name in names {
            let take = |side: &mut Vec<Visible>| {
                let position = only(name, &side.iter().enumerate().collect::<Vec<_>>(), |(_, visible)| &visible.name)?
                    .map(|found| found.0);
                position.map(|position| side.remove(position)).ok_or_else(|| SqlError::NotOnBothSides(name.to_string()))
            };
            let (first, second) = (take(&mut left_side)?, take(&mut right_side)?);
            let (a, b) = (self.expression(&first), self.expression(&second));
            equalities.push(binary(a.clone(), BinaryOperator::Eq, b.clone()));
            let merged = match preserved {
                Preserved::Left => a,
                Preserved::Right => b,
                Preserved::Neither => call("coalesce", vec![a, b]),
            };
            self.visible.push(Visible { name: first.name, origin: Origin::Merged(Box::new(merged)) });
        }
        self.visible.extend(left_side.into_iter().chain(right_side));
        Ok(equalities.into_iter().reduce(|all, next| binary(all, BinaryOperator::And, next)))
    }
}

/// The one candidate that `ident` means.
fn only<'a, T>(
    ident: &Ident,
    candidates: &'a [T],
    spelling: impl Fn(&'a T) -> &'a str,
) -> Result<Option<&'a T>, SqlError> {
    let found = Name::from(ident).pick(candidates, |candidate| spelling(candidate))?;
    match found.map(&spelling) {
        Some(name) if candidates.iter().filter(|other| spelling(other) == name).count() > 1 => {
            Err(SqlError::Repeated(name.into()))
        }
        _ => Ok(found),
    }
}

pub fn respell(ident: &mut Ident, spelling: &str) {
    if ident.value != spelling || spelling.bytes().any(|byte| byte.is_ascii_uppercase()) {
        *ident = Ident::with_quote('"', spelling);
    }
}
