"""The fenced blocks of the README and the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
# The benchmark's examples need its own stores.
PAGES = [ROOT / "README.md", *sorted(page for page in ROOT.glob("docs/*.md") if page.name != "benchmarks.md")]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    code: str
    output: str | None
    """The `text` block that follows it directly."""

    def __str__(self):
        return self.place


def _read(page):
    text = page.read_text(encoding="utf-8")
    for block in _BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        yield Example(f"{page.name}:{line}", *block.groups())


EXAMPLES = [example for page in PAGES for example in _read(page)]


def written_in(language):
    return [example for example in EXAMPLES if example.language == language]
