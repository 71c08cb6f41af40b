//! Constructors and views for relations and expressions.

use arrow::datatypes::DataType;

use crate::{Aggregate, Expr, Filter, Limit, Measure, Node, Op, Project, Relation, Scan, SortKey, Table, Type};

impl Relation {
    pub fn scan(scan: Scan) -> Self {
        Self { node: Some(Node::Scan(scan)) }
    }

    pub fn filter(self, predicates: Vec<Expr>) -> Self {
        if predicates.is_empty() {
            return self;
        }
        Self { node: Some(Node::Filter(Box::new(Filter { input: Box::new(self), predicates }))) }
    }

    pub fn project(self, columns: Vec<Expr>) -> Self {
        Self { node: Some(Node::Project(Box::new(Project { input: Box::new(self), columns }))) }
    }

    pub fn aggregate(self, keys: Vec<Expr>, measures: Vec<Measure>) -> Self {
        Self { node: Some(Node::Aggregate(Box::new(Aggregate { input: Box::new(self), keys, measures }))) }
    }

    pub fn limit(self, order: Vec<SortKey>, rows: u64) -> Self {
        Self { node: Some(Node::Limit(Box::new(Limit { input: Box::new(self), order, rows }))) }
    }

    /// This relation's nodes, from itself down to the scan.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.node.as_ref(), |node| match node {
            Node::Scan(_) => None,
            Node::Filter(filter) => filter.input.node.as_ref(),
            Node::Project(project) => project.input.node.as_ref(),
            Node::Aggregate(aggregate) => aggregate.input.node.as_ref(),
            Node::Limit(limit) => limit.input.node.as_ref(),
        })
    }

    /// The scan at the bottom, which only a malformed message lacks.
    pub fn source(&self) -> Option<&Scan> {
        match self.nodes().last() {
            Some(Node::Scan(scan)) => Some(scan),
            _ => None,
        }
    }

    /// Whether running it over the parts of a table, one by one, gives the same rows as running it over the whole.
    pub fn is_row_by_row(&self) -> bool {
        self.nodes().all(|node| matches!(node, Node::Scan(_) | Node::Filter(_) | Node::Project(_)))
    }

    /// The pages of `table`, if this reads enough of them to be worth splitting over connections. A filter that an
    /// index may answer rules that out, since each part would search the index again.
    pub fn pages_to_split(&self, table: &Table) -> Option<u64> {
        const MIN_PAGES: u64 = 2048;
        let scan = self.source()?;
        let is_lookup = |node: &Node| match node {
            Node::Filter(filter) => filter.predicates.iter().any(|predicate| predicate.reads_an_index(scan)),
            _ => false,
        };
        table.pages.filter(|pages| *pages >= MIN_PAGES && self.is_row_by_row() && !self.nodes().any(is_lookup))
    }
}

impl Expr {
    pub fn column(index: usize, data_type: DataType) -> Self {
        Self { index: Some(index as u32), ..Self::call(Op::Column, data_type, Vec::new()) }
    }

    pub fn parameter(index: usize, data_type: DataType) -> Self {
        Self { index: Some(index as u32), ..Self::call(Op::Parameter, data_type, Vec::new()) }
    }

    pub fn call(op: Op, data_type: DataType, args: Vec<Self>) -> Self {
        Self { op: op.into(), r#type: Type(data_type), args, index: None }
    }

    pub fn predicate(op: Op, args: Vec<Self>) -> Self {
        Self::call(op, DataType::Boolean, args)
    }

    fn reads_an_index(&self, scan: &Scan) -> bool {
        let is_indexed =
            self.op() == Op::Column && scan.columns.get(self.position()).is_some_and(|column| column.indexed);
        is_indexed || self.args.iter().any(|arg| arg.reads_an_index(scan))
    }

    /// Which column or parameter this is.
    pub fn position(&self) -> usize {
        self.index() as usize
    }
}

impl Op {
    /// The comparison that gives the same answer with its arguments swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::LtEq => Self::GtEq,
            Self::Gt => Self::Lt,
            Self::GtEq => Self::LtEq,
            other => other,
        }
    }
}
