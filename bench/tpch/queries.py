"""The 22 queries as text that every engine gets unchanged. Q15 has a common table expression in place of its view."""

from pathlib import Path

from bench.tpch import parameters

NUMBERS = range(1, 23)

_TEMPLATES = Path(__file__).parent / "templates"


def file_name(number: int) -> str:
    return f"q{number:02}.sql"


def render(scale: float, seed: int | None) -> dict[int, str]:
    """Each query by number, with the validation parameters unless there is a seed."""
    values = parameters.validation(scale) if seed is None else parameters.drawn(scale, seed)
    return {number: (_TEMPLATES / file_name(number)).read_text().format_map(values[number]) for number in NUMBERS}
