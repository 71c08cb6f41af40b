"""Which files make up a table, as they come and go."""

import gzip
import os
import shutil

import pytest


@pytest.fixture
def queried(table):
    """A table of two files that the server has already read."""
    table.write("1.csv", "v\n1\n")
    table.write("2.csv", "v\n2\n")
    assert sorted(table.values()) == [1, 2]
    return table


def test_an_added_file_is_in_the_next_answer(queried):
    queried.write("deeper/3.csv", "v\n3\n")
    assert sorted(queried.values()) == [1, 2, 3]


def test_a_removed_file_is_not_in_the_next_answer(queried):
    (queried.folder / "1.csv").unlink()
    assert queried.values() == [2]


def test_an_appended_row_is_counted_at_once(queried):
    with (queried.folder / "2.csv").open("a") as file:
        file.write("3\n")
    assert queried.values("SELECT count(*) FROM {t}") == [3]


def test_a_new_column_can_be_named_at_once(queried):
    queried.write("3.csv", "v,added\n3,x\n")
    assert queried.values("SELECT added FROM {t} WHERE v = 3") == ["x"]


def test_a_retyped_column_takes_effect_at_once(queried):
    queried.write("2.csv", "v\nx\n")
    assert sorted(queried.values()) == ["1", "x"]


def test_a_removed_table_is_an_error(queried):
    shutil.rmtree(queried.folder)
    assert queried.folder.name in queried.error()


def test_a_rewrite_of_the_same_size_and_time_is_noticed(table):
    path = table.write_parquet("a.parquet", {"v": [1]})
    assert table.values("SELECT v FROM {t} WHERE v = 2") == []
    before = path.stat()
    table.write_parquet("a.parquet", {"v": [2]})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert table.values("SELECT v FROM {t} WHERE v = 2") == [2]


def test_a_file_that_goes_bad_is_named(queried):
    queried.write("2.csv", "v,w\n1,2\n3\n4,5\n")
    assert "2.csv" in queried.error()


def test_a_mended_file_is_read_at_once(table):
    table.write("a.jsonl", '{"v":')
    assert table.error()
    table.write("a.jsonl", '{"v":1}')
    assert table.values() == [1]


def test_a_bad_file_affects_only_its_table(table, new_table):
    bad = new_table()
    bad.write("a.parquet", "not Parquet")
    table.write("a.csv", "v\n1\n")
    assert bad.error()
    assert table.values() == [1]


def test_tables_are_listed_despite_a_bad_file(queried, new_table):
    bad = new_table()
    bad.write("a.parquet", "not Parquet")
    assert bad.error()
    assert queried.folder.name in queried.values("SELECT table_name FROM information_schema.tables")


@pytest.mark.parametrize(
    ("extension", "text"), [("csv", "v\n1\n"), ("CSV", "v\n1\n"), ("tsv", "v\n1\n"), ("ndjson", '{"v":1}\n')]
)
def test_a_file_in_the_stores_folder_is_a_table(table, extension, text):
    table.folder.with_suffix(f".{extension}").write_text(text)
    assert table.values() == [1]


def test_two_files_that_would_be_one_table_are_refused(table):
    table.folder.with_suffix(".csv").write_text("v\n1\n")
    table.folder.with_suffix(".jsonl").write_text('{"v":2}\n')
    assert "rename" in table.error()


@pytest.mark.parametrize("name", ["_SUCCESS", ".a.csv.crc", "_temporary/0/b.csv", "b.csv.tmp", "README.md", "~$a.csv"])
def test_markers_and_unfinished_files_are_passed_over(table, name):
    table.write("a.csv", "v\n1\n")
    table.write(name, "v\n2\n")
    assert table.values() == [1]


def test_a_data_file_is_read_even_if_its_name_starts_like_a_note(table):
    table.write("a.csv", "v\n1\n")
    table.write("readme_views.csv", "v\n2\n")
    assert sorted(table.values()) == [1, 2]


def test_a_compressed_file_among_others_is_refused_rather_than_skipped(table):
    table.write("a.csv", "v\n1\n")
    table.write("b.csv.gz", gzip.compress(b"v\n2\n"))
    assert "b.csv.gz" in table.error()


def test_a_compressed_file_in_the_stores_folder_is_refused_by_name(table):
    path = table.folder.with_suffix(".csv.gz")
    path.write_bytes(gzip.compress(b"v\n1\n"))
    assert path.name in table.error()


@pytest.mark.parametrize(("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")])
def test_a_table_with_a_log_is_not_read_as_plain_files(table, log, kind):
    table.write_parquet("data/a.parquet", {"v": [1]})
    table.write(log, "{}")
    assert kind in table.error()


def test_an_iceberg_table_is_recognised_despite_its_manifests(table):
    table.write_parquet("data/a.parquet", {"v": [1]})
    table.write("metadata/snap-1.avro", "Obj")
    table.write("metadata/v1.metadata.json", "{}")
    assert "Iceberg" in table.error()


def test_a_link_that_loops_is_an_error(table):
    table.write("a.csv", "v\n1\n")
    (table.folder / "again").symlink_to(".")
    assert "again" in table.error()
