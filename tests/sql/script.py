"""Reads a sqllogictest file."""

import re
from dataclasses import dataclass

CONNECTIONS = {"postgres", "mysql", "sqlite"}


@dataclass(frozen=True)
class Statement:
    """Set-up that runs in the stores themselves, in one session each."""

    line: int
    connections: list[str]
    sql: str


@dataclass(frozen=True)
class Query:
    line: int
    sql: str
    types: str
    rowsort: bool
    rows: list[str]


@dataclass(frozen=True)
class FailingQuery:
    line: int
    sql: str
    pattern: str


@dataclass(frozen=True)
class Plan:
    """Each pattern must be found in the query's EXPLAIN, or be absent from it if it begins with `!`."""

    line: int
    sql: str
    patterns: list[str]


def parse(text):
    blocks = _blocks(text)
    for line, block in blocks:
        if block[0].startswith("foreach "):
            yield from _loop(line, block, blocks)
        else:
            yield _record(line, block)


def _blocks(text):
    """Each run of lines between blank ones, less its opening comments, with the number of its first line."""
    for found in re.finditer(r"^(?!#).+(?:\n.+)*", text, re.MULTILINE):
        yield text.count("\n", 0, found.start()) + 1, found[0].split("\n")


def _loop(start, opening, blocks):
    _, variable, *values = opening[0].split()
    if len(opening) > 1:
        raise ValueError(f"line {start}: leave a blank line after foreach")
    body = []
    for line, block in blocks:
        if block == ["endloop"]:
            break
        body.append((line, block))
    else:
        raise ValueError(f"line {start}: foreach has no endloop")
    for value in values:
        for line, block in body:
            yield _record(line, [text.replace(f"${{{variable}}}", value) for text in block])


def _record(line, block):
    head, *body = block
    divider = body.index("----") if "----" in body else len(body)
    sql, expected = "\n".join(body[:divider]), body[divider + 1 :]
    match head.split():
        case ["connection", *names] if names and CONNECTIONS.issuperset(names) and body[:1] == ["statement ok"]:
            return Statement(line, names, "\n".join(body[1:]))
        case ["query", "error", _, *_]:
            return FailingQuery(line, sql, head.removeprefix("query error "))
        case ["query", types, *order] if re.fullmatch(r"[BIPRT?]+", types) and order in ([], ["rowsort"]):
            return Query(line, sql, types, bool(order), expected)
        case ["explain"] if expected:
            return Plan(line, sql, expected)
    raise ValueError(f"line {line}: cannot read the record that begins {head!r}")
