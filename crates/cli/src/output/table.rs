//! Rows as a table that fits the terminal.

use std::io::{Write, stdout};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use comfy_table::{CellAlignment, ContentArrangement, Table, presets};

use super::{Summary, Writer, printable};

/// Column widths depend on every row, so a long result is printed as several tables rather than held in memory.
const PAGE_ROWS: usize = 1000;

/// A column that is wrapped to fewer characters than this cannot be read.
const READABLE_WIDTH: usize = 10;
const BORDER_WIDTH: usize = 3;

pub struct TableWriter {
    schema: SchemaRef,
    page: Vec<Vec<String>>,
}

impl TableWriter {
    pub fn new(schema: SchemaRef) -> Self {
        Self { schema, page: Vec::new() }
    }

    fn print_page(&mut self) -> std::io::Result<()> {
        let mut table = Table::new();
        table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
        let names = self.schema.fields().iter().map(|field| printable(field.name()));
        let longest = |column: usize| self.page.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let least_width: usize =
            (0..names.len()).map(|column| longest(column).clamp(1, READABLE_WIDTH) + BORDER_WIDTH).sum();
        if table.width().is_some_and(|width| usize::from(width) <= least_width) && !self.page.is_empty() {
            // Too many columns for the terminal: each row becomes a table of its own, with a line for each column.
            return self.page.drain(..).try_for_each(|row| {
                let cells = names.clone().zip(row).map(|(name, value)| [name, value]);
                writeln!(stdout(), "{}", table.clone().add_rows(cells))
            });
        }
        table.set_header(names).add_rows(self.page.drain(..));
        for (column, _) in
            table.column_iter_mut().zip(self.schema.fields()).filter(|(_, field)| field.data_type().is_numeric())
        {
            column.set_cell_alignment(CellAlignment::Right);
        }
        writeln!(stdout(), "{table}")
    }
}

impl Writer for TableWriter {
    fn write(&mut self, batch: &RecordBatch) -> anyhow::Result<()> {
        let options = FormatOptions::new().with_null("NULL");
        let formatters = batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options));
        let formatters = formatters.collect::<Result<Vec<_>, _>>()?;
        for row in 0..batch.num_rows() {
            if self.page.len() == PAGE_ROWS {
                self.print_page()?;
            }
            let cells =
                formatters.iter().map(|formatter| formatter.value(row).try_to_string().map(|text| printable(&text)));
            self.page.push(cells.collect::<Result<_, _>>()?);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, Summary { rows, status, elapsed }: &Summary) -> anyhow::Result<()> {
        self.print_page()?;
        let plural = if *rows == 1 { "" } else { "s" };
        Ok(writeln!(stdout(), "{rows} row{plural}, {status}, {:.1} ms", elapsed.as_secs_f64() * 1000.0)?)
    }
}
