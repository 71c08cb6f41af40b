//! What the server says about itself and its SQL.

use std::collections::HashMap;

use arrow::datatypes::{DataType, TimeUnit};
use arrow_flight::error::FlightError;
use arrow_flight::sql::metadata::{
    SqlInfoData, SqlInfoDataBuilder, XdbcTypeInfo, XdbcTypeInfoData, XdbcTypeInfoDataBuilder,
};
use arrow_flight::sql::{
    Nullable, Searchable, SqlInfo, SqlNullOrdering as NullOrdering, SqlSupportedCaseSensitivity,
    SqlSupportedTransaction, XdbcDataType,
};
use sluice_fragment::wall_clock;

use crate::edge::type_name;

/// JDBC fails on a property that is missing, so each one that it reads is here.
pub fn sql_info() -> Result<SqlInfoData, FlightError> {
    use SqlInfo::*;
    let mut info = SqlInfoDataBuilder::new();
    for (name, text) in [
        (FlightSqlServerName, "Sluice"),
        (FlightSqlServerVersion, env!("CARGO_PKG_VERSION")),
        (FlightSqlServerArrowVersion, arrow::ARROW_VERSION),
        (SqlIdentifierQuoteChar, "\""),
        (SqlSearchStringEscape, "\\"),
        (SqlExtraNameCharacters, ""),
        (SqlSchemaTerm, "schema"),
        (SqlProcedureTerm, "procedure"),
        (SqlCatalogTerm, "store"),
    ] {
        info.append(name, text);
    }
    for name in [
        FlightSqlServerReadOnly,
        FlightSqlServerSql,
        SqlAllTablesAreSelectable,
        SqlSupportsColumnAliasing,
        SqlNullPlusNullIsNull,
        SqlSupportsTableCorrelationNames,
        SqlSupportsExpressionsInOrderBy,
        SqlSupportsOrderByUnrelated,
        SqlSupportsLikeEscapeClause,
        SqlSupportsNonNullableColumns,
        SqlCatalogAtStart,
        SqlCorrelatedSubqueriesSupported,
    ] {
        info.append(name, true);
    }
    for name in [
        FlightSqlServerSubstrait,
        FlightSqlServerCancel,
        FlightSqlServerBulkIngestion,
        SqlDdlCatalog,
        SqlDdlSchema,
        SqlDdlTable,
        SqlSupportsDifferentTableCorrelationNames,
        SqlSupportsIntegrityEnhancementFacility,
        SqlSelectForUpdateSupported,
        SqlStoredProceduresSupported,
        SqlMaxRowSizeIncludesBlobs,
        SqlTransactionsSupported,
        SqlDataDefinitionCausesTransactionCommit,
        SqlDataDefinitionsInTransactionsIgnored,
        SqlBatchUpdatesSupported,
        SqlSavepointsSupported,
        SqlNamedParametersSupported,
        SqlLocatorsUpdateCopy,
        SqlStoredFunctionsUsingCallSyntaxSupported,
    ] {
        info.append(name, false);
    }
    // Zero stands for no limit, or none that is known.
    for name in
        (SqlMaxBinaryLiteralLength as i32..=SqlMaxUsernameLength as i32).filter_map(|id| SqlInfo::try_from(id).ok())
    {
        if name != SqlMaxRowSizeIncludesBlobs {
            info.append(name, 0_i64);
        }
    }
    info.append(SqlDefaultTransactionIsolation, 0_i64);
    // Each bit is the member of the property's enum with that number.
    for (name, value) in [
        (FlightSqlServerTransaction, SqlSupportedTransaction::None as i32),
        (SqlIdentifierCase, SqlSupportedCaseSensitivity::SqlCaseSensitivityCaseInsensitive as i32),
        (SqlQuotedIdentifierCase, SqlSupportedCaseSensitivity::SqlCaseSensitivityUnknown as i32),
        (SqlNullOrdering, NullOrdering::SqlNullsSortedHigh as i32),
        (SqlSupportedGroupBy, 0b11),
        (SqlSupportedGrammar, 0b1),
        (SqlAnsi92SupportedLevel, 0b1),
        (SqlOuterJoinsSupportLevel, 0b110),
        (SqlSchemasSupportedActions, 0),
        (SqlCatalogsSupportedActions, 0),
        (SqlSupportedPositionedCommands, 0),
        (SqlSupportedSubqueries, 0b1111),
        (SqlSupportedUnions, 0b11),
        (SqlSupportedTransactionsIsolationLevels, 0b1),
        (SqlSupportedResultSetTypes, 0b10),
        (SqlSupportedConcurrenciesForResultSetForwardOnly, 0b10),
    ] {
        info.append(name, value);
    }
    let words = |words: &'static str| words.split(' ').collect::<Vec<_>>();
    info.append(SqlKeywords, words("ANALYZE EXPLAIN ILIKE LIMIT OFFSET QUALIFY SHOW").as_slice());
    info.append(SqlNumericFunctions, words("abs ceil exp floor ln log10 power round sqrt trunc").as_slice());
    info.append(SqlStringFunctions, words("concat length lower ltrim replace rtrim substring upper").as_slice());
    info.append(SqlSystemFunctions, words("coalesce nullif").as_slice());
    info.append(SqlDatetimeFunctions, words("current_date date_part date_trunc now").as_slice());
    info.append(SqlSupportsConvert, HashMap::<i32, Vec<i32>>::new());
    info.build()
}

pub fn type_info() -> Result<XdbcTypeInfoData, FlightError> {
    let mut types = XdbcTypeInfoDataBuilder::new();
    for (arrow_type, data_type) in [
        (DataType::Boolean, XdbcDataType::XdbcBit),
        (DataType::Int8, XdbcDataType::XdbcTinyint),
        (DataType::Int16, XdbcDataType::XdbcSmallint),
        (DataType::Int32, XdbcDataType::XdbcInteger),
        (DataType::Int64, XdbcDataType::XdbcBigint),
        (DataType::Float32, XdbcDataType::XdbcReal),
        (DataType::Float64, XdbcDataType::XdbcDouble),
        (DataType::Decimal128(38, 0), XdbcDataType::XdbcDecimal),
        (DataType::Utf8, XdbcDataType::XdbcVarchar),
        (DataType::Binary, XdbcDataType::XdbcVarbinary),
        (DataType::Date32, XdbcDataType::XdbcDate),
        (DataType::Time64(TimeUnit::Microsecond), XdbcDataType::XdbcTime),
        (wall_clock(), XdbcDataType::XdbcTimestamp),
    ] {
        types.append(XdbcTypeInfo {
            type_name: type_name(&arrow_type),
            data_type,
            sql_data_type: data_type,
            nullable: Nullable::NullabilityNullable,
            case_sensitive: arrow_type == DataType::Utf8,
            searchable: Searchable::Full,
            ..XdbcTypeInfo::default()
        });
    }
    types.build()
}
