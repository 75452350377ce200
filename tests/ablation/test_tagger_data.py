"""Finding NLTK's tagger, and saying why it could not be fetched."""

import nltk
import pytest

import pathgen
from pathgen.text import taggers
from pathgen.text.words import TOKEN

load_tagger = taggers._perceptron.__wrapped__


@pytest.fixture(autouse=True)
def bare_and_offline(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("refusing a proxied fetch")

    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr("nltk.downloader.urlopen", refuse)


def test_nltks_reason_is_passed_on(capfd):
    with pytest.raises(pathgen.PathgenError, match=r"NLTK says: .*refusing a proxied fetch"):
        load_tagger()
    assert not capfd.readouterr().err


def test_it_is_found_in_the_data_folder(monkeypatch, real_file):
    monkeypatch.setenv("PATHGEN_DATA", str(real_file("nltk_data").parent))
    assert load_tagger().tag(["the"]) == [("the", "DT")] and len(nltk.data.path) == 1


def test_the_quick_tags_are_nltks(monkeypatch, real, real_file):
    monkeypatch.setenv("PATHGEN_DATA", str(real_file("nltk_data").parent))
    plain = load_tagger()
    for episode in pathgen.read("val_seen", real):
        tokens = TOKEN.findall(episode.instructions[0])
        assert taggers.nltk_tags(tuple(tokens)) == tuple(tag[:2] for _, tag in plain.tag(tokens))
