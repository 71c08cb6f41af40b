//! What DataFusion's SQL planner may see: the session's functions, and only the tables that were resolved for it.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, SchemaRef, TimeUnit};
use datafusion::catalog::TableFunctionArgs;
use datafusion::common::{DFSchema, Result, TableReference, plan_datafusion_err};
use datafusion::config::ConfigOptions;
use datafusion::datasource::cte_worktable::CteWorkTable;
use datafusion::datasource::provider_as_source;
use datafusion::execution::SessionState;
use datafusion::logical_expr::binary::comparison_coercion;
use datafusion::logical_expr::planner::{ContextProvider, ExprPlanner, PlannerResult, RawBinaryExpr, TypePlanner};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{
    AggregateUDF, Expr, ExprSchemable, HigherOrderUDF, ScalarUDF, TableSource, WindowUDF, cast,
};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::sql::sqlparser::ast::{self, BinaryOperator, ExactNumberInfo, TimezoneInfo};
use sluice_fragment::{instant, wall_clock};

use crate::functions::repeated;
use crate::rules::unify;

pub type Sources = HashMap<TableReference, Arc<dyn TableSource>>;

pub struct Context<'a> {
    pub session: &'a SessionState,
    pub sources: Sources,
}

impl ContextProvider for Context<'_> {
    fn get_table_source(&self, name: TableReference) -> Result<Arc<dyn TableSource>> {
        self.sources.get(&name).cloned().ok_or_else(|| plan_datafusion_err!("there is no table named {name}"))
    }

    fn get_table_function_source(&self, name: &str, args: Vec<Expr>) -> Result<Arc<dyn TableSource>> {
        let function = self.session.table_functions().get(&name.to_lowercase());
        let function = function.ok_or_else(|| plan_datafusion_err!("there is no table function named {name}"))?;
        let simplifier = ExprSimplifier::new(SimplifyContext::builder().build());
        let fold = |arg: Expr| {
            // The series functions know only nanoseconds.
            let arg = match arg.get_type(&DFSchema::empty())? {
                DataType::Timestamp(_, zone) => cast(arg, DataType::Timestamp(TimeUnit::Nanosecond, zone)),
                _ => arg,
            };
            simplifier.simplify(simplifier.coerce(arg, &DFSchema::empty())?)
        };
        let args = args.into_iter().map(fold).collect::<Result<Vec<_>>>()?;
        Ok(provider_as_source(function.create_table_provider_with_args(TableFunctionArgs::new(&args, self.session))?))
    }

    fn create_cte_work_table(&self, name: &str, schema: SchemaRef) -> Result<Arc<dyn TableSource>> {
        Ok(provider_as_source(Arc::new(CteWorkTable::new(name, schema))))
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        self.session.expr_planners()
    }

    fn get_type_planner(&self) -> Option<Arc<dyn TypePlanner>> {
        Some(Arc::new(StandardTypes))
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        self.session.scalar_functions().get(name).cloned()
    }

    fn get_higher_order_meta(&self, name: &str) -> Option<Arc<HigherOrderUDF>> {
        self.session.higher_order_functions().get(name).cloned()
    }

    fn get_aggregate_meta(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.session.aggregate_functions().get(name).cloned()
    }

    fn get_window_meta(&self, name: &str) -> Option<Arc<WindowUDF>> {
        self.session.window_functions().get(name).cloned()
    }

    fn get_variable_type(&self, _: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        self.session.config_options()
    }

    fn udf_names(&self) -> Vec<String> {
        self.session.scalar_functions().keys().cloned().collect()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        self.session.higher_order_functions().keys().cloned().collect()
    }

    fn udaf_names(&self) -> Vec<String> {
        self.session.aggregate_functions().keys().cloned().collect()
    }

    fn udwf_names(&self) -> Vec<String> {
        self.session.window_functions().keys().cloned().collect()
    }
}

/// `TIMESTAMP` and `TIME` in the unit that the stores use, in which the years 1 to 9999 fit, and the standard
/// spellings that DataFusion lacks.
#[derive(Debug)]
struct StandardTypes;

impl TypePlanner for StandardTypes {
    fn plan_type_field(&self, sql_type: &ast::DataType) -> Result<Option<FieldRef>> {
        let data_type = match sql_type {
            ast::DataType::Timestamp(None, TimezoneInfo::Tz | TimezoneInfo::WithTimeZone) => instant(),
            ast::DataType::Timestamp(None, _) | ast::DataType::Datetime(None) => wall_clock(),
            ast::DataType::Time(None, TimezoneInfo::None | TimezoneInfo::WithoutTimeZone) => {
                DataType::Time64(TimeUnit::Microsecond)
            }
            ast::DataType::Float(ExactNumberInfo::Precision(25..)) => DataType::Float64,
            ast::DataType::Character(_) | ast::DataType::CharacterVarying(_) => DataType::Utf8,
            _ => return Ok(None),
        };
        Ok(Some(Arc::new(Field::new("", data_type, true))))
    }
}

/// Operators that DataFusion would refuse as it plans them, before any rule could rewrite them.
#[derive(Debug)]
pub struct EarlyOperators;

impl ExprPlanner for EarlyOperators {
    fn plan_binary_op(&self, mut raw: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, Multiply, NotEq};
        if !matches!(raw.op, Eq | NotEq | Lt | LtEq | Gt | GtEq | Multiply) {
            return Ok(PlannerResult::Original(raw));
        }
        let (Ok(left), Ok(right)) = (raw.left.get_type(schema), raw.right.get_type(schema)) else {
            return Ok(PlannerResult::Original(raw));
        };
        match (&raw.op, &left, &right) {
            (Multiply, DataType::Interval(_), count) if count.is_integer() => {
                return Ok(PlannerResult::Planned(repeated(raw.left, raw.right)));
            }
            (Multiply, count, DataType::Interval(_)) if count.is_integer() => {
                return Ok(PlannerResult::Planned(repeated(raw.right, raw.left)));
            }
            (Multiply, ..) => {}
            _ if comparison_coercion(&left, &right).is_none() => unify(vec![&mut raw.left, &mut raw.right], schema)?,
            _ => {}
        }
        Ok(PlannerResult::Original(raw))
    }
}
