use sluice_fragment::{Collation, Column, Function, Measure, Op, Scalar, Scan, SortKey, Type};

use super::*;

fn scan(column: Column) -> Relation {
    Relation::scan(Scan { schema: "s".into(), table: "t".into(), columns: vec![column] })
}

fn word(native: &str) -> Column {
    Column { indexed: true, collation_name: Some("utf8mb4_bin".into()), ..Column::new("word", DataType::Utf8, native) }
}

fn compared(op: Op, column: Column, value: Scalar) -> Fragment {
    let data_type = column.r#type.0.clone();
    let predicate = Expr::predicate(op, vec![Expr::column(0, data_type.clone()), Expr::parameter(0, data_type)]);
    Fragment { root: scan(column).filter(vec![predicate]), parameters: vec![Value { scalar: Some(value) }] }
}

fn rendered(kind: StoreKind, fragment: &Fragment) -> Result<Statement, Unsupported> {
    render(Dialect::new(kind, true), fragment, None)
}

#[test]
fn mysql_text_equality_keeps_the_index_and_checks_the_bytes() {
    let statement =
        rendered(StoreKind::Mysql, &compared(Op::Eq, word("varchar"), Scalar::Text("it's".into()))).unwrap();
    assert_eq!(
        statement.sql,
        "SELECT t.`word` FROM `s`.`t` t WHERE (t.`word` = ? AND \
         (CAST(CONVERT(t.`word` USING utf8mb4) AS BINARY) = CAST(? AS BINARY)))"
    );
    assert_eq!(statement.parameters, vec![Parameter::Text("it's".into()); 2]);
}

#[test]
fn postgres_names_a_collation_only_where_the_columns_own_is_not_enough() {
    let column = Column { collation: Collation::ByteEquality.into(), ..word("text") };
    let sql = |op| rendered(StoreKind::Postgres, &compared(op, column.clone(), Scalar::Text("a".into()))).unwrap().sql;
    assert!(!sql(Op::Eq).contains("COLLATE"));
    assert!(sql(Op::Lt).contains("COLLATE \"C\""));
}

#[test]
fn postgres_is_not_sent_a_nul() {
    let fragment = compared(Op::Eq, word("text"), Scalar::Text("a\0".into()));
    assert_eq!(rendered(StoreKind::Postgres, &fragment), Err(Unsupported::Constant(DataType::Utf8)));
}

#[test]
fn a_filter_above_a_limit_stays_above_it() {
    let id = Expr::column(0, DataType::Int64);
    let order = vec![SortKey { expr: id.clone(), descending: false, nulls_first: false }];
    let root = scan(Column::new("id", DataType::Int64, "int8")).limit(order, 3);
    let fragment = Fragment { root: root.filter(vec![Expr::predicate(Op::IsNull, vec![id])]), parameters: vec![] };
    assert_eq!(
        rendered(StoreKind::Postgres, &fragment).unwrap().sql,
        r#"SELECT t.c0 FROM (SELECT t."id" AS c0 FROM "s"."t" t ORDER BY t."id" NULLS LAST LIMIT 3) t WHERE (t.c0 IS NULL)"#
    );
}

#[test]
fn rows_of_an_inexact_filter_are_neither_counted_nor_cut_short() {
    let Fragment { root, parameters } = compared(Op::Like, word("text"), Scalar::Text("a%".into()));
    let count = Measure { function: Function::Count.into(), argument: None, r#type: Type(DataType::Int64) };
    for above in [root.clone().limit(vec![], 1), root.aggregate(vec![], vec![count])] {
        assert_eq!(check(Dialect::new(StoreKind::Sqlite, true), &above, &parameters), Err(Unsupported::Inexact));
    }
}

#[test]
fn a_tripped_guard_names_its_column() {
    let fragment = compared(Op::Gt, Column::new("due", DataType::Date32, "date"), Scalar::Int(0));
    let statement = rendered(StoreKind::Postgres, &fragment).unwrap();
    assert_eq!(statement.tripped_guard("invalid input syntax for type boolean: \"sluice-guard-0;true\""), Some("due"));
    assert_eq!(statement.tripped_guard("division by zero"), None);
}
