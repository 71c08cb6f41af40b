"""Databases that do not keep their text in UTF-8."""

import pytest

from harness.expect import fails

POSTGRES = "TEMPLATE template0 LOCALE_PROVIDER libc LOCALE 'C' ENCODING"


@pytest.fixture(
    params=[("postgres", f"{POSTGRES} 'LATIN1'"), ("postgres", f"{POSTGRES} 'WIN1252'"), ("mariadb", "CHARSET latin1")],
    ids=["LATIN1", "WIN1252", "latin1"],
)
def western(request, new_store, serve):
    store = new_store(*request.param)
    store.execute("CREATE TABLE cafés (name varchar(9))", "INSERT INTO cafés VALUES ('été'), ('Été'), ('zoo'), ('?')")
    return serve(db=store.url)


@pytest.fixture
def unchecked(new_store, serve):
    store = new_store("postgres", f"{POSTGRES} 'SQL_ASCII'")
    store.execute(
        "CREATE TABLE words (id integer, word text)",
        r"INSERT INTO words VALUES (1, E'\xc3\xa9t\xc3\xa9'), (2, E'\xe9t\xe9')",
    )
    return serve(db=store.url)


def test_text_arrives_as_utf8_and_sorts_by_its_bytes(western):
    assert western.rows("SELECT name FROM db.cafés ORDER BY name LIMIT 4") == [("?",), ("zoo",), ("Été",), ("été",)]


@pytest.mark.parametrize(
    ("condition", "matches"), [("= 'été'", 1), ("= '水'", 0), ("<> '水'", 4), ("< '水'", 4), ("LIKE '%水%'", 0)]
)
def test_a_constant_need_not_fit_the_encoding(western, condition, matches):
    assert western.rows(f"SELECT count(*) FROM db.cafés WHERE name {condition}") == [(matches,)]


def test_valid_utf8_in_a_sql_ascii_database_is_read(unchecked):
    assert unchecked.rows("SELECT word FROM db.words WHERE id = 1") == [("été",)]


def test_characters_rather_than_bytes_are_counted_in_a_sql_ascii_database(unchecked):
    assert unchecked.rows("SELECT id FROM db.words WHERE id = 1 AND word LIKE '_t_' AND length(word) = 3") == [(1,)]


def test_invalid_text_in_a_sql_ascii_database_is_an_error_that_names_the_column(unchecked):
    with fails("InvalidArgument", "store db", "word"):
        unchecked.query("SELECT word FROM db.words")


def test_invalid_text_does_not_keep_other_columns_from_being_read(unchecked):
    assert unchecked.rows("SELECT sum(id) FROM db.words") == [(3,)]
