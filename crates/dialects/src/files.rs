//! Files are filtered by Sluice's own engine, so every predicate is exact. They are given only the work that lets
//! the reader skip data: columns, filters and unordered limits.

use sluice_fragment::{Node, Op, Relation};

use crate::{Fidelity, Unsupported};

pub fn check(relation: &Relation) -> Result<(), Unsupported> {
    let helps_the_reader = |(depth, node): (usize, &Node)| match node {
        Node::Scan(_) | Node::Filter(_) => true,
        Node::Project(project) => project.columns.iter().all(|column| column.op() == Op::Column),
        Node::Limit(limit) => depth == 0 && limit.order.is_empty(),
        Node::Aggregate(_) => false,
    };
    relation.nodes().enumerate().all(helps_the_reader).then_some(()).ok_or(Unsupported::NoEngine)
}

pub fn check_predicate(input: &Relation) -> Result<Fidelity, Unsupported> {
    check(input)?;
    input.is_row_by_row().then_some(Fidelity::Exact).ok_or(Unsupported::NoEngine)
}
