"""The manual's commands run as typed, and what scripts write into it is up to date."""

import re
import shlex

import pytest

import pathgen
from docs.scripts import curve, gallery, pages, reference, results, tutorials
from pathgen.registry import TEMPLATES

COMMANDS = dict(reference.commands())
each_tutorial = pytest.mark.parametrize("page", tutorials.TUTORIALS, ids=lambda page: page.stem)


@pytest.fixture
def offline(tmp_path_factory, vocab):
    """A Hugging Face cache that holds the tests' small vocabulary as BERT's."""
    from pathgen.datasets.tokens import BERT

    cache = tmp_path_factory.mktemp("hub")
    model, commit = cache / f"models--{BERT.replace('/', '--')}", "0" * 40
    known = vocab.read_text().split()
    known += re.findall("[a-z]+", (TEMPLATES / "natural.toml").read_text())
    listed = "\n".join(dict.fromkeys(known))
    for name, text in ("refs/main", commit), (f"snapshots/{commit}/vocab.txt", listed):
        (model / name).parent.mkdir(parents=True)
        (model / name).write_text(text)
    return {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}


def words(text):
    """A last digit may differ between processors."""
    parts = re.split(r"(\d+\.\d\d+)", text)
    return parts[::2], [float(number) for number in parts[1::2]]


@each_tutorial
def test_a_tutorial_prints_and_draws_what_it_shows(page, tmp_path, offline):
    text = page.read_text()
    fresh = tutorials.with_outputs(text, tutorials.run(text, tmp_path, **offline))
    assert words(text)[0] == words(fresh)[0], "Run `python -m docs.scripts.tutorials`."
    assert words(text)[1] == pytest.approx(words(fresh)[1], abs=0.011)
    pictures = tutorials.PICTURE.findall(text)
    assert pictures and all((tmp_path / name).exists() for name in pictures)


@pytest.mark.parametrize("name", ["audit", "listening", "training-data"])
def test_a_tutorial_runs_on_real_data_with_its_one_change(name, tmp_path, offline, real_folder):
    text = (pages.DOCS / "tutorials" / f"{name}.md").read_text()
    name, value = re.search(r"For real data.*?set `(\w+)=(\w+)`", text).groups()
    text, changes = re.subn(rf"^{name}=.*", f"{name}={value}", text, flags=re.MULTILINE)
    assert changes == 1
    tutorials.run(text, tmp_path, PATHGEN_DATA=str(real_folder), **offline)
    assert any("MP_TOS" in meta.read_text() for meta in tmp_path.glob("*.meta.json"))


def test_the_readme_runs_in_order(tmp_path, offline, real_folder):
    pytest.importorskip("torch")
    from pathgen.world.download import file_count

    text = pages.README.read_text()
    # Should a file be missing, the download fails in place of changing the data folder.
    closed = {"https_proxy": "http://127.0.0.1:0", "no_proxy": ""}
    outputs = tutorials.run(text, tmp_path, PATHGEN_DATA=str(real_folder), **offline, **closed)
    assert f"already there  {file_count()}" in "".join(outputs)
    assert "This agent listens to directions" in outputs[-1]


def test_a_command_that_lacks_its_extra_fails(tmp_path):
    page = "```sh\n.venv/bin/pip install . && .venv/bin/pathgen plot demo\n```\n"
    with pytest.raises(RuntimeError, match=r"\[plot\]"):
        tutorials.run(page, tmp_path)


@pytest.mark.parametrize(
    "script", [curve, gallery, reference, results], ids=lambda script: script.__name__
)
def test_written_parts_are_up_to_date(script, request):
    if script is gallery:
        request.getfixturevalue("tagger")
    if script is reference:
        pytest.importorskip("torch")
    for page, parts in script.parts().items():
        assert page.read_text() == pages.filled(page, parts), f"Run `python -m {script.__name__}`."


def test_each_definitions_example_is_natural_text():
    page = (pages.DOCS / "natural.md").read_text()
    cells = re.findall(r"^\| ([A-Z][^|]*\.) \|", page, re.MULTILINE)
    assert len(cells) > 30
    for sentence in re.findall(r"\S[^.]*\.", " ".join(cells)):
        assert pathgen.parse(sentence, style="natural")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_special_flags_then_common_ones_then_an_example(name, run):
    special, common, example = re.split(
        "\nCommon options:\n|\nExample:\n", run(*name.split(), "--help").stdout
    )
    assert len({flag.name for flag in COMMANDS[name].params}) == len(COMMANDS[name].params)
    assert "\n  --data " not in special and "  --data " in common
    assert example.splitlines()[-1].startswith(f"  pathgen {name}")


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "data download"])
def test_the_example_in_the_help_runs(name, run, vocab, monkeypatch, request):
    monkeypatch.setattr("pathgen.datasets.tokens._fetch_bert_vocab", lambda: str(vocab))
    if name == "stats":
        request.getfixturevalue("tagger")
    if "agent train" in COMMANDS[name].epilog:
        pytest.importorskip("torch")
    for line in COMMANDS[name].epilog.splitlines():
        done = run(*shlex.split(line)[1:])
        assert done.exit_code == 0, done.output


@pytest.mark.parametrize("file", ["CITATION.cff", "CITATION.bib", "CHANGELOG.md"])
def test_the_version_is_the_packages(file):
    first = re.search(r"(?:(?<!-)version:?|##) ([\d.]+)", (pages.ROOT / file).read_text())
    assert first[1] == pathgen.__version__
