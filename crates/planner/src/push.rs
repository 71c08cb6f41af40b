//! Builds a fragment up from a scan, one operator at a time, asking the store's dialect at each step.

use arrow::datatypes::DataType;
use datafusion::common::DFSchema;
use datafusion::logical_expr::expr::{AggregateFunction, AggregateFunctionParams};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Aggregate, Expr as Logical, ExprSchemable, Filter, LogicalPlan, SortExpr};
use sluice_dialects::{Fidelity, Unsupported, check, check_predicate};
use sluice_fragment::{Expr, Fragment, Function, Measure, Relation, Scan, SortKey, Type, Value};

use crate::StoreTable;
use crate::translate::{Local, Translator};

/// With the limits on each predicate, this keeps SQLite's expression tree under its depth of 1000.
const MAX_PREDICATES: usize = 200;

/// A fragment whose columns are those of the plan that it stands for, in the same order.
pub struct Pushed<'a> {
    pub source: &'a StoreTable,
    root: Relation,
    parameters: Vec<Value>,
}

/// Predicates that must be checked locally, each with the reason.
pub type Kept<'a> = Vec<(&'a Logical, Local)>;

/// How an aggregate's value is made of the fragment's measures.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// It is the next measure.
    Whole,
    /// It is the next measure divided by the one after. Stores keep fewer digits of an average than Sluice does.
    SumOverCount,
}

impl<'a> Pushed<'a> {
    /// All of `plan`, if the store gives exactly its rows.
    pub fn whole(plan: &'a LogicalPlan) -> Result<Self, Local> {
        if let Some((source, columns)) = StoreTable::scanned_by(plan) {
            let (schema, table) = (source.table.schema.clone(), source.table.name.clone());
            let root = Relation::scan(Scan { schema, table, columns: columns.into_iter().cloned().collect() });
            return Ok(Self { source, root, parameters: Vec::new() });
        }
        match plan {
            LogicalPlan::SubqueryAlias(alias) => Self::whole(&alias.input),
            LogicalPlan::Projection(projection) => {
                let mut pushed = Self::whole(&projection.input)?;
                let columns = pushed.translate_all(&projection.expr, projection.input.schema())?;
                pushed.extended(|root| root.project(columns))
            }
            LogicalPlan::Filter(filter) => match Self::filter(filter)? {
                (pushed, kept) if kept.is_empty() => Ok(pushed),
                _ => Err(Local::Beneath),
            },
            LogicalPlan::Aggregate(aggregate) => match Self::aggregate(aggregate)? {
                (pushed, recipes) if recipes.iter().all(|recipe| *recipe == Recipe::Whole) => Ok(pushed),
                _ => Err(Local::Beneath),
            },
            _ => Err(Local::Beneath),
        }
    }

    /// As much of a filter as the store can take, and the rest.
    pub fn filter(filter: &'a Filter) -> Result<(Self, Kept<'a>), Local> {
        let mut pushed = Self::whole(&filter.input).or(Err(Local::Beneath))?;
        let (mut taken, mut kept) = (Vec::new(), Vec::new());
        for predicate in split_conjunction(&filter.predicate) {
            let bound = pushed.parameters.len();
            match pushed.predicate(predicate, filter.input.schema(), taken.len()) {
                Ok((translated, fidelity)) => {
                    taken.push(translated);
                    kept.extend((fidelity == Fidelity::Superset).then_some((predicate, Unsupported::Inexact.into())));
                }
                Err(reason) => {
                    pushed.parameters.truncate(bound);
                    kept.push((predicate, reason));
                }
            }
        }
        Ok((pushed.extended(|root| root.filter(taken))?, kept))
    }

    pub fn aggregate(aggregate: &'a Aggregate) -> Result<(Self, Vec<Recipe>), Local> {
        let mut pushed = Self::whole(&aggregate.input)?;
        let input = aggregate.input.schema();
        let keys = pushed.translate_all(&aggregate.group_expr, input)?;
        if aggregate.schema.fields().len() != keys.len() + aggregate.aggr_expr.len() {
            return Err(Local::not_listed("a repeated grouping key"));
        }
        let mut measures = Vec::new();
        let results = aggregate.schema.fields().iter().skip(keys.len());
        let recipes = aggregate.aggr_expr.iter().zip(results);
        let recipes = recipes.map(|(call, result)| pushed.measure(call, result.data_type(), input, &mut measures));
        let recipes = recipes.collect::<Result<_, _>>()?;
        Ok((pushed.extended(|root| root.aggregate(keys, measures))?, recipes))
    }

    /// The first `rows` rows of `input` by `order`, or any that many without one.
    pub fn limit(input: &'a LogicalPlan, order: &[SortExpr], rows: usize) -> Result<Self, Local> {
        let mut pushed = Self::whole(input)?;
        let key = |key: &SortExpr| {
            let expr = pushed.translator(input.schema()).translate(&key.expr)?;
            Ok(SortKey { expr, descending: !key.asc, nulls_first: key.nulls_first })
        };
        let order = order.iter().map(key).collect::<Result<_, Local>>()?;
        pushed.extended(|root| root.limit(order, rows as u64))
    }

    /// The fragment, yielding only the `kept` columns of `schema`.
    pub fn finish(self, schema: &DFSchema, kept: &[usize]) -> Fragment {
        let column = |position: &usize| Expr::column(*position, schema.field(*position).data_type().clone());
        let is_all = kept.len() == schema.fields().len();
        let root = if is_all { self.root } else { self.root.project(kept.iter().map(column).collect()) };
        Fragment { root, parameters: self.parameters }
    }

    /// The types of the columns that the fragment's aggregate yields after its keys.
    pub fn measure_types(&self) -> Vec<DataType> {
        match &self.root.node {
            Some(sluice_fragment::Node::Aggregate(aggregate)) => {
                aggregate.measures.iter().map(|measure| measure.r#type.0.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn extended(mut self, extend: impl FnOnce(Relation) -> Relation) -> Result<Self, Local> {
        self.root = extend(self.root);
        check(self.source.dialect, &self.root, &self.parameters)?;
        Ok(self)
    }

    fn translator<'t>(&'t mut self, input: &'t DFSchema) -> Translator<'t> {
        Translator { input, parameters: &mut self.parameters }
    }

    fn translate_all(&mut self, exprs: &[Logical], input: &DFSchema) -> Result<Vec<Expr>, Local> {
        exprs.iter().map(|expr| self.translator(input).translate(expr)).collect()
    }

    fn predicate(&mut self, predicate: &Logical, input: &DFSchema, taken: usize) -> Result<(Expr, Fidelity), Local> {
        if taken == MAX_PREDICATES {
            return Err(Unsupported::TooLarge.into());
        }
        let translated = self.translator(input).translate(predicate)?;
        let fidelity = check_predicate(self.source.dialect, &self.root, &translated, &self.parameters)?;
        Ok((translated, fidelity))
    }

    fn measure(
        &mut self,
        call: &Logical,
        result: &DataType,
        input: &DFSchema,
        measures: &mut Vec<Measure>,
    ) -> Result<Recipe, Local> {
        let (name, distinct, argument) = match call {
            Logical::Alias(alias) => return self.measure(&alias.expr, result, input, measures),
            Logical::AggregateFunction(AggregateFunction {
                func,
                params: AggregateFunctionParams { args, distinct, filter: None, order_by, null_treatment: None },
            }) if order_by.is_empty() && args.len() == 1 => (func.name(), *distinct, &args[0]),
            other => return Err(Local::not_listed(other.human_display())),
        };
        let mut add = |function: Function, argument: Option<&Logical>, result: &DataType| {
            let argument = argument.map(|argument| self.translator(input).translate(argument)).transpose()?;
            measures.push(Measure { function: function.into(), argument, r#type: Type(result.clone()) });
            Ok::<_, Local>(Recipe::Whole)
        };
        match (name, distinct) {
            ("count", false) if argument.as_literal().is_some_and(|constant| !constant.is_null()) => {
                add(Function::Count, None, result)
            }
            ("count", false) => add(Function::Count, Some(argument), result),
            ("count", true) => add(Function::CountDistinct, Some(argument), result),
            ("sum", false) => add(Function::Sum, Some(argument), result),
            ("min", _) => add(Function::Min, Some(argument), result),
            ("max", _) => add(Function::Max, Some(argument), result),
            ("avg", false) => {
                let (argument, total) =
                    summand(argument, input).ok_or_else(|| Local::not_listed(format!("avg of {result}")))?;
                add(Function::Sum, Some(argument), &total)?;
                add(Function::Count, Some(argument), &DataType::Int64)?;
                Ok(Recipe::SumOverCount)
            }
            _ => Err(Local::not_listed(call.human_display())),
        }
    }
}

/// What to add up for an average of `argument`, and a type in which that sum cannot overflow.
fn summand<'e>(argument: &'e Logical, input: &DFSchema) -> Option<(&'e Logical, DataType)> {
    if let Logical::Cast(cast) = argument
        && cast.field.data_type() == &DataType::Float64
        && cast.expr.get_type(input).ok()?.is_integer()
    {
        return Some((&cast.expr, DataType::Decimal128(38, 0)));
    }
    let total = match argument.get_type(input).ok()? {
        DataType::Float64 => DataType::Float64,
        DataType::Decimal128(precision @ ..=24, scale) => DataType::Decimal128(precision + 10, scale),
        DataType::Decimal256(precision, scale) => DataType::Decimal256((precision + 10).min(76), scale),
        _ => return None,
    };
    Some((argument, total))
}
