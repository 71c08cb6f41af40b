//! Finds a statement's tables, and respells each column reference as the column is spelled.
//!
//! DataFusion lower-cases an unquoted name and then demands an exact match. Only a walk that knows the scopes can do
//! better: an inner table's `"Id"` must win over an outer table's `id`. The same walk turns USING and NATURAL into ON,
//! as DataFusion does not merge their columns. A name that matches nothing is left for DataFusion to report.

use std::collections::HashMap;
use std::ops::ControlFlow;

use datafusion::sql::planner::object_name_to_table_reference;
use datafusion::sql::sqlparser::ast::{
    AccessExpr, Expr, Ident, JoinConstraint, JoinOperator, ObjectName, ObjectNamePart, OrderBy, OrderByKind, Query,
    Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, Statement, TableAlias, TableFactor, TableWithJoins,
    Value, VisitMut, VisitorMut, visit_expressions,
};

use super::name::normalized;
use super::outputs::{Output, name_outputs};
use super::scope::{Origin, Preserved, Relation, Scope, Visible, respell};
use super::{Name, Tables};
use crate::SqlError;
use crate::context::Sources;

pub fn resolve<T: Tables>(statement: &mut Statement, tables: &mut T) -> Result<Sources, T::Error> {
    let (sources, with_queries, random_uses, scope, outer) = Default::default();
    let mut resolver = Resolver { tables, sources, with_queries, random_uses, scope, outer };
    match statement {
        Statement::Query(query) => drop(resolver.query(query)?),
        Statement::ExplainTable { table_name, .. } => drop(resolver.table(table_name)?),
        _ => {}
    }
    Ok(resolver.sources)
}

struct Resolver<'a, T> {
    tables: &'a mut T,
    sources: Sources,
    with_queries: Vec<Relation>,
    /// How often each WITH query that draws random values has been used. Each use would draw its own.
    random_uses: HashMap<String, usize>,
    scope: Scope,
    /// The scopes around it, outermost first.
    outer: Vec<Scope>,
}

impl<T: Tables> Resolver<'_, T> {
    fn enter(&mut self, scope: Scope) {
        self.outer.push(std::mem::replace(&mut self.scope, scope));
    }

    fn leave(&mut self) -> Scope {
        std::mem::replace(&mut self.scope, self.outer.pop().unwrap_or_default())
    }

    /// Returns the names of the query's columns.
    fn query(&mut self, query: &mut Query) -> Result<Vec<String>, T::Error> {
        let visible = self.with_queries.len();
        if let Some(with) = &mut query.with {
            for cte in &mut with.cte_tables {
                if with.recursive {
                    // The first term names the columns that the recursive term reads.
                    let columns = match cte.query.body.as_ref() {
                        SetExpr::SetOperation { left, .. } => self.body(&mut left.clone(), &mut None)?,
                        _ => Vec::new(),
                    };
                    self.with_queries.push(Relation::aliased(columns, Some(&cte.alias)));
                }
                let columns = self.query(&mut cte.query)?;
                self.with_queries.push(Relation::aliased(columns, Some(&cte.alias)));
                if is_random(&cte.query) {
                    self.random_uses.insert(normalized(&cte.alias.name), 0);
                }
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
            SetExpr::Values(values) => {
                self.expressions(values)?;
                (1..=values.rows.first().map_or(0, |row| row.content.len()))
                    .map(|number| format!("column{number}"))
                    .collect()
            }
            _ => return Err(SqlError::NotAQuery.into()),
        };
        self.enter(Scope::of(Relation::aliased(columns.clone(), None)));
        self.expressions(order_by)?;
        self.leave();
        Ok(columns)
    }

    fn select(&mut self, select: &mut Select, order_by: &mut Option<OrderBy>) -> Result<Vec<String>, T::Error> {
        self.enter(Scope::default());
        for from in &mut select.from {
            self.joins(from)?;
        }
        let written: Vec<_> = order_by.iter().flat_map(|_| select.projection.iter().cloned()).collect();
        let mut outputs = Vec::new();
        for item in std::mem::take(&mut select.projection) {
            for (item, output) in self.outputs(item)? {
                select.projection.push(item);
                outputs.push(output);
            }
        }
        let columns = name_outputs(&mut select.projection, outputs);
        if select.distinct.is_some() && written.len() == select.projection.len() {
            order_by_aliases(order_by, &written, &select.projection);
        }
        self.expressions(&mut select.selection)?;
        self.expressions(&mut select.named_window)?;

        // These clauses see the output's names too: behind the tables' columns, except in ORDER BY.
        let output = || Scope::of(Relation::aliased(columns.clone(), None));
        self.outer.push(output());
        self.expressions(&mut select.group_by)?;
        self.expressions(&mut select.having)?;
        self.expressions(&mut select.qualify)?;
        self.expressions(&mut select.distinct)?;
        self.outer.pop();
        self.enter(output());
        self.expressions(order_by)?;
        self.leave();
        self.leave();
        Ok(columns)
    }

    /// The items that stand for `item`: several only for a star over merged columns.
    fn outputs(&mut self, mut item: SelectItem) -> Result<Vec<(SelectItem, Output)>, T::Error> {
        let scope = &self.scope;
        let columns_of =
            |position: usize| scope.relations[position].columns.iter().map(move |name| (position, name.clone()));
        let output = match &mut item {
            SelectItem::Wildcard(options)
                if scope.visible.iter().any(|visible| matches!(visible.origin, Origin::Merged(_))) =>
            {
                if !options.to_string().is_empty() {
                    return Err(SqlError::Unsupported("a star with options over USING or NATURAL").into());
                }
                let expand = |visible: &Visible| {
                    (
                        SelectItem::UnnamedExpr(scope.expression(visible)),
                        Output::of(visible.name.clone(), Some(&visible.origin)),
                    )
                };
                return Ok(scope.visible.iter().map(expand).collect());
            }
            SelectItem::Wildcard(_) => Output::All((0..scope.relations.len()).flat_map(columns_of).collect()),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                let mut qualifier = idents(name);
                let found = scope.relation(&mut qualifier)?;
                *name = qualifier.into();
                Output::All(found.into_iter().flat_map(columns_of).collect())
            }
            SelectItem::UnnamedExpr(expr @ (Expr::Identifier(_) | Expr::CompoundIdentifier(_))) => {
                let (name, origin) = self.column(expr)?;
                Output::of(name, origin.as_ref())
            }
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
        };
        Ok(vec![(item, output)])
    }

    fn joins(&mut self, from: &mut TableWithJoins) -> Result<(), T::Error> {
        let left = self.scope.visible.len();
        self.factor(&mut from.relation)?;
        for join in &mut from.joins {
            let right = self.scope.visible.len();
            self.factor(&mut join.relation)?;
            self.expressions(&mut join.join_operator)?;
            let Some((constraint, preserved)) = constraint(&mut join.join_operator) else { continue };
            let names = match constraint {
                JoinConstraint::Using(names) => names.iter().flat_map(idents).collect(),
                JoinConstraint::Natural => self.scope.shared_names(left, right),
                _ => continue,
            };
            if self.scope.relations.iter().any(|relation| relation.columns.is_empty()) {
                return Err(SqlError::Unsupported(
                    "USING or NATURAL beside a table function whose columns are not named",
                )
                .into());
            }
            let condition = self.scope.merge((left, right), &names, preserved)?;
            *constraint = JoinConstraint::On(condition.unwrap_or(Expr::value(Value::Boolean(true))));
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
                if alias.is_some() { Relation::aliased(table.columns, alias.as_ref()) } else { table }
            }
            TableFactor::Derived { subquery, alias, lateral, .. } => {
                // Only a lateral subquery sees the relations before it.
                let hidden = (!*lateral).then(|| std::mem::take(&mut self.scope));
                let columns = self.query(subquery)?;
                if let Some(hidden) = hidden {
                    self.scope = hidden;
                }
                // Its columns can be told from others' only through a name.
                let name = Ident::new(format!("__from_{}_{}", self.outer.len(), self.scope.relations.len()));
                let alias = alias.get_or_insert(TableAlias { explicit: true, name, columns: Vec::new(), at: None });
                Relation::aliased(columns, Some(alias))
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => return self.joins(table_with_joins),
            TableFactor::NestedJoin { table_with_joins, alias } => {
                self.enter(Scope::default());
                self.joins(table_with_joins)?;
                let inner = self.leave();
                if inner.visible.iter().any(|visible| matches!(visible.origin, Origin::Merged(_))) {
                    return Err(SqlError::Unsupported("an alias for a join with USING or NATURAL").into());
                }
                Relation::aliased(inner.visible.into_iter().map(|visible| visible.name).collect(), alias.as_ref())
            }
            other => {
                self.expressions(other)?;
                match other {
                    TableFactor::Table { alias, .. } | TableFactor::UNNEST { alias, .. } => {
                        Relation::aliased(Vec::new(), alias.as_ref())
                    }
                    _ => Relation::default(),
                }
            }
        };
        if !relation.path.is_empty() && self.scope.relations.iter().any(|other| other.path == relation.path) {
            return Err(SqlError::Syntax(format!(
                "FROM names {} twice; give each its own alias",
                relation.path.join(".")
            ))
            .into());
        }
        self.scope.add(relation);
        Ok(())
    }

    fn table(&mut self, name: &mut ObjectName) -> Result<Relation, T::Error> {
        if let [ObjectNamePart::Identifier(ident)] = name.0.as_mut_slice()
            && let Some(query) = Name::from(&*ident).pick(self.with_queries.iter().rev(), |query| &query.path[0])?
        {
            respell(ident, &query.path[0]);
            if self.random_uses.get_mut(&query.path[0]).is_some_and(|uses| std::mem::replace(uses, 1) > 0) {
                return Err(SqlError::Unsupported("using a WITH query that calls random() or uuid() twice").into());
            }
            return Ok(query.clone());
        }
        let source = self.tables.find(&Name::parts(name))?;
        let reference = object_name_to_table_reference(name.clone(), true).map_err(SqlError::Plan)?;
        let columns = source.schema().fields().iter().map(|field| field.name().clone()).collect();
        let relation = Relation { path: reference.to_vec(), columns };
        self.sources.insert(reference, source);
        Ok(relation)
    }

    /// Respells a column reference, or replaces it if it means a merged column. Returns its name and its origin.
    fn column(&self, expr: &mut Expr) -> Result<(String, Option<Origin>), SqlError> {
        let idents = match expr {
            Expr::Identifier(ident) => std::slice::from_mut(ident),
            Expr::CompoundIdentifier(idents) => idents,
            _ => &mut [],
        };
        let origin = self.find_column(idents)?;
        let name = idents.last().map(normalized).unwrap_or_default();
        if let (Some(Origin::Merged(merged)), [_]) = (&origin, idents) {
            *expr = merged.as_ref().clone();
        }
        Ok((name, origin))
    }

    fn find_column(&self, idents: &mut [Ident]) -> Result<Option<Origin>, SqlError> {
        let mut scopes = std::iter::once(&self.scope).chain(self.outer.iter().rev());
        scopes.find_map(|scope| scope.column(idents).transpose()).transpose()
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
        let failure = match expr {
            _ if self.depth > 0 => None,
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => self.resolver.column(expr).err(),
            // `t.tags[1]` is parsed as `t`, then `.tags`, then `[1]`.
            Expr::CompoundFieldAccess { root, access_chain } => match (root.as_mut(), access_chain.first_mut()) {
                (Expr::Identifier(qualifier), Some(AccessExpr::Dot(Expr::Identifier(column)))) => {
                    let mut idents = [qualifier.clone(), column.clone()];
                    let failure = self.resolver.find_column(&mut idents).err();
                    // In this form, the walk does not visit them again as columns.
                    **root = Expr::CompoundIdentifier(idents.into());
                    access_chain.remove(0);
                    failure
                }
                _ => None,
            },
            _ => None,
        };
        failure.map_or(ControlFlow::Continue(()), |error| ControlFlow::Break(error.into()))
    }
}

/// With DISTINCT, DataFusion can sort by an aliased expression only through its alias.
fn order_by_aliases(order_by: &mut Option<OrderBy>, written: &[SelectItem], named: &[SelectItem]) {
    let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = order_by else { return };
    for (written, named) in written.iter().zip(named) {
        if let SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } = written
            && let SelectItem::ExprWithAlias { alias, .. } = named
            && !matches!(expr, Expr::Identifier(_) | Expr::Value(_))
        {
            keys.iter_mut().filter(|key| key.expr == *expr).for_each(|key| key.expr = Expr::Identifier(alias.clone()));
        }
    }
}

fn is_random(query: &Query) -> bool {
    let draws = |expr: &Expr| matches!(expr, Expr::Function(call) if matches!(call.name.to_string().to_lowercase().as_str(), "random" | "rand" | "uuid"));
    visit_expressions(query, |expr| if draws(expr) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        .is_break()
}

fn idents(name: &ObjectName) -> Vec<Ident> {
    name.0.iter().filter_map(ObjectNamePart::as_ident).cloned().collect()
}

fn constraint(operator: &mut JoinOperator) -> Option<(&mut JoinConstraint, Preserved)> {
    use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
    match operator {
        Join(on) | Inner(on) | Left(on) | LeftOuter(on) => Some((on, Preserved::Left)),
        Right(on) | RightOuter(on) => Some((on, Preserved::Right)),
        FullOuter(on) => Some((on, Preserved::Neither)),
        _ => None,
    }
}
