"""Generates the data and loads it into the databases."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from bench.tpch.schema import Table
from harness.mariadb import MariaDb
from harness.postgres import Postgres

DATABASE = "tpch"
GENERATOR = f"tpchgen-cli {version('tpchgen-cli')}"


def generate(file_format: str, scale: float, tables: Sequence[Table], folder: Path) -> None:
    names = ",".join(table.name for table in tables)
    options = [f"--scale-factor={scale}", f"--tables={names}", f"--output-dir={folder}", "--quiet"]
    subprocess.run(["tpchgen-cli", file_format, *options], check=True)


def load_postgres(server: Postgres, scale: float, tables: Sequence[Table]) -> None:
    server.create_database(DATABASE)
    with _csv_files(scale, tables) as files, server.connect(DATABASE) as connection:
        connection.execute("SET maintenance_work_mem = '512MB'")
        for table, file in files:
            # FREEZE spares VACUUM a rewrite of every page, and needs the table to be new in this transaction.
            with connection.transaction(), connection.cursor() as cursor, file.open("rb") as rows:
                cursor.execute(table.create())
                with cursor.copy(f"COPY {table.name} FROM STDIN (FORMAT csv, HEADER, FREEZE)") as copy:
                    while block := rows.read(1 << 20):
                        copy.write(block)
            for statement in (table.add_primary_key(), *table.create_indexes()):
                connection.execute(statement)
        connection.execute("VACUUM ANALYZE")


def load_mariadb(server: MariaDb, scale: float, tables: Sequence[Table]) -> None:
    server.create_database(DATABASE)
    with _csv_files(scale, tables) as files:
        for table, file in files:
            # InnoDB stores rows in their primary key, so adding that afterwards would copy the table.
            server.execute(table.create(), table.add_primary_key(), database=DATABASE)
            load = (
                f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE {table.name} "
                "FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
            )
            # A LOCAL load only warns about the values that it mangles.
            if warnings := server.execute(load, "SHOW WARNINGS", database=DATABASE):
                raise ValueError(f"MariaDB did not load {table.name} faithfully: {warnings[0]}")
            server.execute(*table.create_indexes(), f"ANALYZE TABLE {table.name} PERSISTENT FOR ALL", database=DATABASE)


@contextmanager
def _csv_files(scale: float, tables: Sequence[Table]) -> Iterator[list[tuple[Table, Path]]]:
    with tempfile.TemporaryDirectory(prefix="sluice-csv-") as scratch:
        generate("csv", scale, tables, Path(scratch))
        yield [(table, Path(scratch, f"{table.name}.csv")) for table in tables]
