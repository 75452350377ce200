import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import pathgen
from pathgen.cli import cli

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

REAL_FOLDER = Path(os.environ["PATHGEN_DATA"]).resolve() if os.environ.get("PATHGEN_DATA") else None


@pytest.fixture(scope="session")
def real_folder():
    if REAL_FOLDER is None:
        pytest.skip("needs Matterport's graphs and R2R: set PATHGEN_DATA")
    return REAL_FOLDER


@pytest.fixture(scope="session")
def real(real_folder):
    return pathgen.Data(real_folder)


@pytest.fixture(autouse=True)
def no_data_by_default(monkeypatch, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "empty-cache"
    monkeypatch.delenv("PATHGEN_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setattr("pooch.os_cache", lambda project: cache / project)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. An exception that would be a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words, **options: CliRunner().invoke(
        cli, [str(word) for word in words], catch_exceptions=False, **options
    )


@pytest.fixture(scope="session")
def real_file(real_folder):
    """A file beyond what `pathgen data download` fetches."""

    def find(name):
        if not (real_folder / name).exists():
            pytest.skip(f"needs {name} in PATHGEN_DATA")
        return real_folder / name

    return find


@pytest.fixture(scope="session")
def vocab(tmp_path_factory):
    """A small BERT vocabulary for pathgen's own words. "meters" takes two pieces."""
    words = "turn left right around go straight forward continue for meter ##s up down the stairs"
    words += " and then stop wait here . , " + " ".join(map(str, range(30)))
    path = tmp_path_factory.mktemp("vocab") / "vocab.txt"
    path.write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words.split()]))
    return path


@pytest.fixture(scope="session")
def tagger(real_file):
    """NLTK's tagger, from a copy beside the data, so that no test fetches it."""
    import nltk

    nltk.data.path.append(str(real_file("nltk_data")))
