"""Decides whether the answers to a query with and without pushdown differ by more than they may."""

import re

from tests.differential.answers import ask, same_rows, show

# What a row's values can cause. Any other error is about the statement itself.
_ROW_ERROR = re.compile(
    r"overflow|out of range|too (large|small) to store|by zero|cast error|cannot cast|non UTF-8|column \w+ holds",
    re.IGNORECASE,
)
_BUG = re.compile(r"internal error|panic", re.IGNORECASE)


def fault(query, on, off, reference):
    """What is wrong, if anything. `reference` is a connection without pushdown."""
    if any(_BUG.search(answer.error or "") for answer in (on, off)):
        return "an internal error"
    if on.error and off.error:
        return None if on.error == off.error or _ROW_ERROR.search(on.error) else "the errors differ"
    if error := on.error or off.error:
        if query.discards and _ROW_ERROR.search(error) and _some_row_fails(query, reference):
            return None
        return "only one fails"
    if on.types != off.types:
        return "the types differ"
    tolerances = [output.tolerance for output in query.outputs]
    return None if same_rows(on.rows, off.rows, query.ordered, tolerances) else "the rows differ"


def _some_row_fails(query, reference):
    answers = (ask(reference, *query.constants.bind(risk)) for risk in query.risks)
    return any(_ROW_ERROR.search(answer.error or "") for answer in answers)


def report(sql, parameters, on, off, pushing):
    """`pushing` is a connection with pushdown."""
    lines = [sql, f"parameters: {list(parameters.to_pylist()[0].values())}"] if parameters else [sql]
    for name, answer, other in (("on", on, off), ("off", off, on)):
        rows = answer.error or f"{answer.types} {show(answer.rows, [] if other.error else other.rows)}"
        lines.append(f"{name}: {rows}")
    plan = ask(pushing, f"EXPLAIN {sql}", parameters)
    if not plan.error:
        lines += [line for (line,) in plan.rows if line.lstrip().startswith(("sql:", "parameters:"))]
    return re.sub(r"(.)\1{40,}", lambda run: f"<{run[1]} * {len(run[0])}>", "\n  ".join(lines)).replace("\0", "<NUL>")
