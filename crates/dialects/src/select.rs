//! Renders relations: as one SELECT while each clause keeps its scope, and as a subquery where it would not.

use arrow::datatypes::DataType;
use sluice_fragment::{Aggregate, Collation, Function, Limit, Measure, Node, Op, Relation, Scan};

use crate::expression::Renderer;
use crate::syntax::{Rendered, Stored, Term};
use crate::{Fidelity, Output, PageRange, Statement, Unsupported};

/// SQLite's limit, the lowest among the stores.
const MAX_PARAMETERS: usize = 32_766;

#[derive(Default)]
pub struct Select<'a> {
    pub columns: Vec<Term<'a>>,
    from: Source<'a>,
    conditions: Vec<String>,
    /// Set once the rows are aggregated; empty for a single group.
    group_by: Option<Vec<String>>,
    order_by: Vec<String>,
    limit: Option<u64>,
    /// Whether a filter keeps more rows than asked, so that they may be neither counted nor cut short.
    superset: bool,
}

enum Source<'a> {
    Table(String),
    Subquery(Box<Select<'a>>),
}

impl Default for Source<'_> {
    fn default() -> Self {
        Self::Table(String::new())
    }
}

impl<'a> Renderer<'a> {
    pub fn statement(mut self, relation: &'a Relation, pages: Option<PageRange>) -> Rendered<Statement> {
        let select = self.select(relation)?;
        let (guarded, mut on_table): (Vec<_>, Vec<_>) =
            self.guards.into_iter().map(|(name, condition)| (name.to_owned(), condition)).unzip();
        if let Some(pages) = pages {
            on_table.push(self.syntax.page_range(pages)?);
        }
        let fetch = |term: &Term| term.stored.as_ref().map_or(&term.sql, |stored| &stored.fetch).clone();
        let sql = select.write(select.columns.iter().map(fetch).collect(), &on_table);
        let (sql, parameters) = self.binder.finish(&sql, self.syntax)?;
        if parameters.len() > MAX_PARAMETERS {
            return Err(Unsupported::TooLarge);
        }
        let output = |term: Term| Output {
            origin: term.origin.join(", "),
            stored: term.stored.is_some(),
            data_type: term.data_type,
        };
        Ok(Statement { sql, parameters, outputs: select.columns.into_iter().map(output).collect(), guarded })
    }

    pub fn select(&mut self, relation: &'a Relation) -> Rendered<Select<'a>> {
        match relation.node.as_ref().ok_or(Unsupported::Malformed)? {
            Node::Scan(scan) => Ok(self.scan(scan)),
            Node::Filter(filter) => {
                let mut select = self.select(&filter.input)?.with_plain_rows();
                for predicate in &filter.predicates {
                    let (condition, fidelity) = self.condition(predicate, &select.columns)?;
                    select.conditions.push(condition);
                    select.superset |= fidelity == Fidelity::Superset;
                }
                Ok(select)
            }
            Node::Project(project) => {
                let mut select = self.select(&project.input)?;
                if select.group_by.is_some() {
                    // Without its aggregates in the select list, a single group would turn back into many rows.
                    select = select.nested();
                }
                let columns = project.columns.iter().map(|column| self.term(column, &select.columns));
                select.columns = columns.collect::<Rendered<_>>()?;
                Ok(select)
            }
            Node::Aggregate(aggregate) => self.aggregate(aggregate),
            Node::Limit(limit) => self.limit(limit),
        }
    }

    fn scan(&self, scan: &'a Scan) -> Select<'a> {
        let columns = scan.columns.iter().map(|column| {
            let reading = self.syntax.read(column);
            Term {
                computable: reading.value.is_some(),
                sql: reading.value.unwrap_or_else(|| reading.fetch.clone()),
                data_type: column.r#type.0.clone(),
                nullable: column.nullable,
                collation: column.collation(),
                max_length: column.max_length,
                is_constant: false,
                origin: vec![&column.name],
                stored: Some(Stored { column, fetch: reading.fetch, bad: reading.bad }),
            }
        });
        // The alias keeps a column from being mistaken for an output name in ORDER BY or GROUP BY.
        let from = Source::Table(format!("{} t", self.syntax.table(scan)));
        Select { columns: columns.collect(), from, ..Select::default() }
    }

    fn exact_rows(&mut self, input: &'a Relation) -> Rendered<Select<'a>> {
        let select = self.select(input)?;
        if select.superset { Err(Unsupported::Inexact) } else { Ok(select.with_plain_rows()) }
    }

    fn aggregate(&mut self, aggregate: &'a Aggregate) -> Rendered<Select<'a>> {
        let mut select = self.exact_rows(&aggregate.input)?;
        let mut columns = Vec::new();
        for key in &aggregate.keys {
            let key = self.operand(key, &select.columns)?;
            columns.push(Term { sql: self.key(&key, Collation::ByteEquality)?, stored: None, ..key });
        }
        select.group_by = Some((1..=columns.len()).map(|position| position.to_string()).collect());
        for measure in &aggregate.measures {
            columns.push(self.measure(measure, &select.columns)?);
        }
        if columns.is_empty() {
            return Err(Unsupported::Malformed);
        }
        select.columns = columns;
        Ok(select)
    }

    fn measure(&mut self, measure: &Measure, input: &[Term<'a>]) -> Rendered<Term<'a>> {
        let result = &*measure.r#type;
        let Some(argument) = &measure.argument else {
            return Ok(Term { nullable: false, ..Term::computed("count(*)".into(), result, &[]) });
        };
        let argument = match (argument.op(), argument.args.as_slice()) {
            // Stores sum integers of any width exactly, and narrow ones faster.
            (Op::Widen, [narrow]) if measure.function() == Function::Sum && argument.r#type.is_integer() => narrow,
            _ => argument,
        };
        let argument = self.operand(argument, input)?;
        let term = |sql| Term::computed(sql, result, &[&argument]);
        Ok(match measure.function() {
            Function::Count => term(format!("count({})", argument.sql)),
            Function::CountDistinct => {
                term(format!("count(DISTINCT {})", self.key(&argument, Collation::ByteEquality)?))
            }
            Function::Sum => {
                let sum = self.syntax.sum(&argument.sql, result)?;
                Term { computable: sum.computable, ..term(sum.sql) }
            }
            Function::Min | Function::Max if matches!(result, DataType::Boolean | DataType::Binary) => {
                return Err(Unsupported::operation("min and max", result));
            }
            function @ (Function::Min | Function::Max) => {
                let name = if function == Function::Min { "min" } else { "max" };
                let sql = format!("{name}({})", self.key(&argument, Collation::ByteOrder)?);
                Term { max_length: argument.max_length, ..term(sql) }
            }
        })
    }

    /// The form of `term` to group or rank by.
    fn key(&self, term: &Term, need: Collation) -> Rendered {
        if term.data_type.is_floating() {
            // Stores hold negative zero equal to zero and return either; Sluice ranks it lower.
            return Err(Unsupported::operation("grouping and ranking", &term.data_type));
        }
        self.syntax.check_key(term)?;
        self.comparable(term, need)
    }

    fn limit(&mut self, limit: &'a Limit) -> Rendered<Select<'a>> {
        let mut select = self.exact_rows(&limit.input)?;
        for (position, key) in limit.order.iter().enumerate() {
            let term = match self.term(&key.expr, &select.columns)? {
                // The column is fetched as well, and decoding it raises what a guard would.
                stored if stored.stored.is_some() && stored.computable => stored,
                _ => self.operand(&key.expr, &select.columns)?,
            };
            if term.is_constant {
                // Stores take a constant in ORDER BY for a position, or refuse it.
                return Err(Unsupported::operation("sorting by a constant", &term.data_type));
            }
            // As the last key, the two zeros of a float are merely a tie.
            let is_last_float = term.data_type.is_floating() && position + 1 == limit.order.len();
            let exact = if is_last_float { term.sql.clone() } else { self.key(&term, Collation::ByteOrder)? };
            select.order_by.push(self.syntax.order(&term, &exact, key.descending, key.nulls_first));
        }
        select.limit = Some(i64::try_from(limit.rows).map_err(|_| Unsupported::TooLarge)?.unsigned_abs());
        Ok(select)
    }
}

impl<'a> Select<'a> {
    /// This select in a form to which WHERE, GROUP BY, ORDER BY and LIMIT can be added.
    fn with_plain_rows(self) -> Self {
        if self.group_by.is_some() || self.limit.is_some() { self.nested() } else { self }
    }

    fn nested(self) -> Self {
        let outer = |(position, term): (usize, &Term<'a>)| Term {
            sql: format!("t.c{position}"),
            stored: None,
            collation: Collation::Loose,
            is_constant: false,
            ..term.clone()
        };
        Self {
            columns: self.columns.iter().enumerate().map(outer).collect(),
            superset: self.superset,
            from: Source::Subquery(Box::new(self)),
            ..Self::default()
        }
    }

    /// The SQL that selects `list`. The conditions `on_table` go where the table itself is read.
    fn write(&self, list: Vec<String>, on_table: &[String]) -> String {
        let mut conditions = self.conditions.clone();
        let from = match &self.from {
            Source::Table(table) => {
                conditions.extend_from_slice(on_table);
                table.clone()
            }
            Source::Subquery(inner) => {
                let named = |(position, term): (usize, &Term)| format!("{} AS c{position}", term.sql);
                format!("({}) t", inner.write(inner.columns.iter().enumerate().map(named).collect(), on_table))
            }
        };
        let mut sql = format!("SELECT {} FROM {from}", if list.is_empty() { "NULL".into() } else { list.join(", ") });
        let group_by = self.group_by.as_deref().unwrap_or_default();
        for (clause, items, separator) in
            [("WHERE", &*conditions, " AND "), ("GROUP BY", group_by, ", "), ("ORDER BY", &*self.order_by, ", ")]
        {
            if !items.is_empty() {
                sql += &format!(" {clause} {}", items.join(separator));
            }
        }
        if let Some(rows) = self.limit {
            sql += &format!(" LIMIT {rows}");
        }
        sql
    }
}
