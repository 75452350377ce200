"""MkDocs's hooks. Pages are written for the repository, and these fit them to the site."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
LINK = re.compile(r'(?:(?<=\]\()|(?<=src="))(?!\w+:)[^)#"]+')
# The site holds these beside docs/, so that links to them work and are checked.
OUTSIDE = (
    *("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "CITATION.*", "pathgen/world/reverie.py"),
    *("examples/*.*", "templates/*.toml", "benchmarks/results/*"),
)
METHODS = {
    "Data": ["scan"],
    "Episode": ["to_record", "instr_ids"],
    "Trajectory": ["events"],
    "Scan": ["from_networkx", "to_networkx"],
}


def in_site(file: Path) -> str:
    name = file.resolve().relative_to(ROOT.resolve()).as_posix()
    return "index.md" if name == "README.md" else name.removeprefix("docs/")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for file in (file for pattern in OUTSIDE for file in ROOT.glob(pattern)):
        added = File.generated(config, in_site(file), abs_src_path=str(file))
        if file.suffix == ".md" and file.parent != ROOT:
            added.inclusion = added.inclusion.NOT_IN_NAV
        files.append(added)
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    source, folder = Path(str(page.file.abs_src_path)), Path(page.file.src_uri).parent
    markdown = LINK.sub(
        lambda to: os.path.relpath(in_site(source.parent / to[0]), folder), markdown
    )
    if page.file.src_uri == "api.md":
        for name in re.findall(r"^\| `(.*?)`", markdown, re.MULTILINE):
            markdown = markdown.replace(f"| `{name}`", f"| [`{name}`](#pathgen.{name})")
            for call in name, *(f"{name}.{method}" for method in METHODS.get(name, [])):
                markdown += f"\n::: pathgen.{call}\n"
    return markdown
