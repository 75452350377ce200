"""The language that RxR's records name."""

import json
from pathlib import Path

import pytest

import pathgen
from pathgen.registry import TEMPLATES

pytestmark = pytest.mark.usefixtures("run")


def languages(source):
    pathgen.export(source, "rxr", "out.jsonl")
    return {json.loads(line)["language"] for line in Path("out.jsonl").read_text().splitlines()}


def worded(first_line, style="paper"):
    Path("mine.toml").write_text(f"{first_line}\n{(TEMPLATES / f'{style}.toml').read_text()}")
    pathgen.write(pathgen.sample("demo", 3, style="mine.toml"), "mine.json")
    return "mine.json"


@pytest.mark.parametrize("style", ["paper", "natural"])
def test_each_text_has_its_template_s_language(style):
    built_in = pathgen.sample("demo", 3, first_id=1, seed=1)
    assert languages([worded('language = "en-IN"', style), built_in]) == {"en-IN", "en-US"}


@pytest.mark.parametrize(
    ("line", "problem"), [("", "mine.toml does not"), ('language = "Hindi"', "give a tag")]
)
def test_a_template_with_no_tag_is_refused(line, problem):
    with pytest.raises(pathgen.PathgenError, match=problem):
        languages(worded(line))
    assert not Path("out.jsonl").exists()


def test_another_script_is_never_called_english():
    record = next(iter(pathgen.read("demo"))).to_record() | {"instructions": ["往前走。"]}
    Path("bare.json").write_text(json.dumps([record]))
    with pytest.raises(pathgen.PathgenError, match="Give it a `language`"):
        languages("bare.json")
    Path("named.json").write_text(json.dumps([record | {"language": "zh-CN"}]))
    assert languages("named.json") == {"zh-CN"}
