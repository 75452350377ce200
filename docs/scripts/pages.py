"""Parts of pages that a script writes. Each stands between `<!-- NAME -->` and `<!-- end -->`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1]
ROOT = DOCS.parent
README = ROOT / "README.md"
# By page, and then by name.
Parts = Mapping[Path, Mapping[str, str]]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def filled(page: Path, parts: Mapping[str, str]) -> str:
    text = page.read_text()
    for name, part in parts.items():
        old = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if old is None:
            raise LookupError(f"{page} has no part named {name}.")
        text = f"{text[: old.start(1)]}\n{part}\n\n{text[old.end(1) :]}"
    return text


def write(parts: Parts) -> None:
    for page, of_page in parts.items():
        page.write_text(filled(page, of_page))
