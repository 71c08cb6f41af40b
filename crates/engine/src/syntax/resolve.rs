//! Finds a statement's tables, and respells each column reference as the column is spelled.
//!
//! DataFusion lower-cases an unquoted name and then demands an exact match. Only a walk that knows the scopes can do
//! better: an inner table's `"Id"` must win over an outer table's `id`. A name that matches nothing is left for
//! DataFusion to report.

use std::ops::ControlFlow;

use datafusion::sql::planner::object_name_to_table_reference;
use datafusion::sql::sqlparser::ast::{
    AccessExpr, Expr, Ident, JoinConstraint, JoinOperator, ObjectName, ObjectNamePart, OrderBy, Query, Select,
    SelectItem, SelectItemQualifiedWildcardKind, SetExpr, Statement, TableAlias, TableFactor, TableWithJoins, VisitMut,
    VisitorMut,
};

use super::name::normalized;
use super::outputs::{Output, name_outputs};
use super::{Name, Tables};
use crate::SqlError;
use crate::context::Sources;

pub fn resolve<T: Tables>(statement: &mut Statement, tables: &mut T) -> Result<Sources, T::Error> {
    let mut resolver = Resolver { tables, sources: Sources::new(), with_queries: Vec::new(), scopes: Vec::new() };
    match statement {
        Statement::Query(query) => drop(resolver.query(query)?),
        Statement::ExplainTable { table_name, .. } => drop(resolver.table(table_name)?),
        _ => {}
    }
    Ok(resolver.sources)
}

#[derive(Clone, Default)]
struct Relation {
    name: String,
    columns: Vec<String>,
}

struct Resolver<'a, T> {
    tables: &'a mut T,
    sources: Sources,
    with_queries: Vec<Relation>,
    /// For each enclosing SELECT, the relations in its FROM.
    scopes: Vec<Vec<Relation>>,
}

impl<T: Tables> Resolver<'_, T> {
    /// Returns the names of the query's columns.
    fn query(&mut self, query: &mut Query) -> Result<Vec<String>, T::Error> {
        let visible = self.with_queries.len();
        if let Some(with) = &mut query.with {
            for cte in &mut with.cte_tables {
                if with.recursive {
                    // The first term names the columns that the recursive term reads.
                    let columns = match cte.query.body.as_mut() {
                        SetExpr::SetOperation { left, .. } => self.body(left, &mut None)?,
                        _ => Vec::new(),
                    };
                    self.with_queries.push(aliased(columns, Some(&cte.alias)));
                }
                let columns = self.query(&mut cte.query)?;
                self.with_queries.push(aliased(columns, Some(&cte.alias)));
            }
        }
        let columns = self.body(&mut query.body, &mut query.order_by)?;
        self.expressions(&mut query.limit_clause)?;
        self.with_queries.truncate(visible);
        Ok(columns)
    }

    fn body(&mut self, body: &mut SetExpr, order_by: &mut Option<OrderBy>) -> Result<Vec<String>, T::Error> {
        let columns = match body {
            SetExpr::Select(select) if select.into.is_none() => return self.select(select, order_by),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::SetOperation { left, right, .. } => {
                let columns = self.body(left, &mut None)?;
                self.body(right, &mut None)?;
                columns
            }
            SetExpr::Values(values) => self.expressions(values).map(|()| Vec::new())?,
            _ => return Err(SqlError::NotAQuery.into()),
        };
        self.scopes.push(vec![aliased(columns.clone(), None)]);
        self.expressions(order_by)?;
        self.scopes.pop();
        Ok(columns)
    }

    fn select(&mut self, select: &mut Select, order_by: &mut Option<OrderBy>) -> Result<Vec<String>, T::Error> {
        self.scopes.push(Vec::new());
        for from in &mut select.from {
            self.joins(from)?;
        }
        let outputs = select.projection.iter_mut().map(|item| self.output(item)).collect::<Result<Vec<_>, _>>()?;
        let columns = name_outputs(&mut select.projection, outputs);
        self.expressions(&mut select.selection)?;
        self.expressions(&mut select.named_window)?;

        // These clauses see the output's names too: behind the tables' columns, except in ORDER BY.
        let output = vec![aliased(columns.clone(), None)];
        self.scopes.insert(self.scopes.len() - 1, output);
        self.expressions(&mut select.group_by)?;
        self.expressions(&mut select.having)?;
        self.expressions(&mut select.qualify)?;
        self.expressions(&mut select.distinct)?;
        let innermost = self.scopes.len() - 1;
        self.scopes.swap(innermost - 1, innermost);
        self.expressions(order_by)?;
        self.scopes.truncate(innermost - 1);
        Ok(columns)
    }

    fn output(&mut self, item: &mut SelectItem) -> Result<Output, T::Error> {
        let columns_of = |(position, relation): (usize, &Relation)| {
            relation.columns.iter().map(move |column| (position, column.clone())).collect::<Vec<_>>()
        };
        Ok(match item {
            SelectItem::Wildcard(_) => Output::All(self.relations().iter().enumerate().flat_map(columns_of).collect()),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                let relations = self.relations();
                let found = last_ident(name).map(|ident| find_relation(relations, ident)).transpose()?.flatten();
                Output::All(found.map(|position| columns_of((position, &relations[position]))).unwrap_or_default())
            }
            SelectItem::UnnamedExpr(Expr::Identifier(ident)) => self.column_output(std::slice::from_mut(ident))?,
            SelectItem::UnnamedExpr(Expr::CompoundIdentifier(idents)) => self.column_output(idents)?,
            SelectItem::UnnamedExpr(expr) => {
                let text = expr.to_string();
                self.expressions(expr)?;
                Output::Named(text)
            }
            SelectItem::ExprWithAlias { expr, alias } => {
                self.expressions(expr)?;
                Output::Named(normalized(alias))
            }
            other => self.expressions(other).map(|()| Output::All(Vec::new()))?,
        })
    }

    fn column_output(&self, idents: &mut [Ident]) -> Result<Output, SqlError> {
        let relation = self.column(idents)?;
        Ok(Output::Column(relation, idents.last().map(normalized).unwrap_or_default()))
    }

    fn joins(&mut self, from: &mut TableWithJoins) -> Result<(), T::Error> {
        self.factor(&mut from.relation)?;
        for join in &mut from.joins {
            self.factor(&mut join.relation)?;
            if let Some(JoinConstraint::Using(names)) = constraint(&mut join.join_operator) {
                for ident in names.iter_mut().filter_map(last_ident) {
                    self.column(std::slice::from_mut(ident))?;
                }
            }
            self.expressions(&mut join.join_operator)?;
        }
        Ok(())
    }

    fn factor(&mut self, factor: &mut TableFactor) -> Result<(), T::Error> {
        let relation = match factor {
            // DataFusion would ignore these clauses and read the whole table as it is now.
            TableFactor::Table { sample: Some(_), .. } | TableFactor::Derived { sample: Some(_), .. } => {
                return Err(SqlError::Unsupported("TABLESAMPLE").into());
            }
            TableFactor::Table { version, partitions, .. } if version.is_some() || !partitions.is_empty() => {
                return Err(SqlError::Unsupported("choosing a table's version or partition in FROM").into());
            }
            TableFactor::Table { name, alias, args: None, .. } => {
                let table = self.table(name)?;
                if alias.is_some() { aliased(table.columns, alias.as_ref()) } else { table }
            }
            TableFactor::Derived { subquery, alias, lateral, .. } => {
                // Only a lateral subquery sees the relations before it.
                let hidden = if *lateral { None } else { self.scopes.pop() };
                let columns = self.query(subquery)?;
                self.scopes.extend(hidden);
                aliased(columns, alias.as_ref())
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let before = self.relations().len();
                self.joins(table_with_joins)?;
                let (Some(alias), Some(scope)) = (alias, self.scopes.last_mut()) else { return Ok(()) };
                aliased(scope.drain(before..).flat_map(|relation| relation.columns).collect(), Some(alias))
            }
            other => {
                self.expressions(other)?;
                match other {
                    TableFactor::Table { alias, .. } | TableFactor::UNNEST { alias, .. } => {
                        aliased(Vec::new(), alias.as_ref())
                    }
                    _ => Relation::default(),
                }
            }
        };
        if let Some(scope) = self.scopes.last_mut() {
            scope.push(relation);
        }
        Ok(())
    }

    fn table(&mut self, name: &mut ObjectName) -> Result<Relation, T::Error> {
        if let [ObjectNamePart::Identifier(ident)] = name.0.as_mut_slice()
            && let Some(query) = Name::from(&*ident).pick(self.with_queries.iter().rev(), |query| &query.name)?
        {
            respell(ident, &query.name);
            return Ok(query.clone());
        }
        let source = self.tables.find(&Name::parts(name))?;
        let reference = object_name_to_table_reference(name.clone(), true).map_err(SqlError::Plan)?;
        let columns = source.schema().fields().iter().map(|field| field.name().clone()).collect();
        let relation = Relation { name: reference.table().to_owned(), columns };
        self.sources.insert(reference, source);
        Ok(relation)
    }

    fn relations(&self) -> &[Relation] {
        self.scopes.last().map_or(&[], Vec::as_slice)
    }

    /// Respells a column reference. Returns the position of its relation in the scope where it was found.
    fn column(&self, idents: &mut [Ident]) -> Result<Option<usize>, SqlError> {
        for relations in self.scopes.iter().rev() {
            // The qualifier is the part before the column, and may have a store and a schema before it.
            for column_at in (0..idents.len().min(4)).rev() {
                let among =
                    match column_at.checked_sub(1).map(|qualifier| find_relation(relations, &mut idents[qualifier])) {
                        None => 0..relations.len(),
                        Some(found) => found?.map_or(0..0, |position| position..position + 1),
                    };
                let columns =
                    among.flat_map(|position| relations[position].columns.iter().map(move |name| (position, name)));
                if let Some((position, name)) = Name::from(&idents[column_at]).pick(columns, |(_, name)| name)? {
                    respell(&mut idents[column_at], name);
                    return Ok(Some(position));
                }
            }
        }
        Ok(None)
    }

    fn expressions(&mut self, node: &mut impl VisitMut) -> Result<(), T::Error> {
        node.visit(&mut Expressions { resolver: self, depth: 0 }).break_value().map_or(Ok(()), Err)
    }
}

/// Resolves the column references in some clause, and hands each subquery back to the resolver.
struct Expressions<'r, 'a, T> {
    resolver: &'r mut Resolver<'a, T>,
    /// How many subqueries deep the walk is. The resolver has already been through those.
    depth: usize,
}

impl<T: Tables> VisitorMut for Expressions<'_, '_, T> {
    type Break = T::Error;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<T::Error> {
        self.depth += 1;
        let failure = (self.depth == 1).then(|| self.resolver.query(query).err()).flatten();
        failure.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<T::Error> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<T::Error> {
        let outcome = match expr {
            _ if self.depth > 0 => Ok(None),
            Expr::Identifier(ident) => self.resolver.column(std::slice::from_mut(ident)),
            Expr::CompoundIdentifier(idents) => self.resolver.column(idents),
            // `t.tags[1]` is parsed as `t`, then `.tags`, then `[1]`.
            Expr::CompoundFieldAccess { root, access_chain } => match (root.as_mut(), access_chain.first_mut()) {
                (Expr::Identifier(qualifier), Some(AccessExpr::Dot(Expr::Identifier(column)))) => {
                    let mut idents = [qualifier.clone(), column.clone()];
                    let outcome = self.resolver.column(&mut idents);
                    [*qualifier, *column] = idents;
                    outcome
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        };
        outcome.err().map_or(ControlFlow::Continue(()), |error| ControlFlow::Break(error.into()))
    }
}

fn aliased(mut columns: Vec<String>, alias: Option<&TableAlias>) -> Relation {
    let Some(alias) = alias else { return Relation { name: String::new(), columns } };
    if !alias.columns.is_empty() {
        columns = alias.columns.iter().map(|column| normalized(&column.name)).collect();
    }
    Relation { name: normalized(&alias.name), columns }
}

/// The position of the relation that `qualifier` names, which is respelled to match.
fn find_relation(relations: &[Relation], qualifier: &mut Ident) -> Result<Option<usize>, SqlError> {
    let found = Name::from(&*qualifier).pick(relations.iter().enumerate(), |(_, relation)| &relation.name)?;
    Ok(found.inspect(|(_, relation)| respell(qualifier, &relation.name)).map(|(position, _)| position))
}

fn respell(ident: &mut Ident, spelling: &str) {
    if ident.value != spelling || spelling.bytes().any(|byte| byte.is_ascii_uppercase()) {
        *ident = Ident::with_quote('"', spelling);
    }
}

fn last_ident(name: &mut ObjectName) -> Option<&mut Ident> {
    match name.0.last_mut()? {
        ObjectNamePart::Identifier(ident) => Some(ident),
        ObjectNamePart::Function(_) => None,
    }
}

fn constraint(operator: &mut JoinOperator) -> Option<&mut JoinConstraint> {
    use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
    match operator {
        Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on) => Some(on),
        _ => None,
    }
}
