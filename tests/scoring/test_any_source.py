"""The calls that measure, ablate or draw a dataset take it in any form."""

from pathlib import Path

import pytest

import pathgen

pytestmark = pytest.mark.filterwarnings("ignore:R2R is not drawn")


def pixels(figure):
    return figure._repr_png_()


def sll(source, results, vocab):
    pathgen.write_sll(source, "sll.jsonl", vocab=vocab, allow_held_out=True)
    return Path("sll.jsonl").read_text()


def page(source, *_):
    pathgen.view(source, "page.html")
    return Path("page.html").read_text()


def distributions(source, *_):
    axes = pathgen.plot_distributions(source).axes
    return [chart.patches[0].get_data().values.tolist() for chart in axes]


CALLS = {
    "ablate": lambda source, *_: list(pathgen.ablate(source, "swap")),
    "write_sll": sll,
    "baseline": lambda source, *_: pathgen.baseline("rules", source),
    "counterfactuals": lambda source, *_: pathgen.counterfactuals(source),
    "diagnose": lambda source, results, _: pathgen.diagnose({"original": results}, source),
    "score": lambda source, results, _: pathgen.score(results, source),
    "stats": lambda source, *_: pathgen.stats(source).density,
    "plot": lambda source, *_: pixels(pathgen.plot(source)),
    "plot_distributions": distributions,
    "view": page,
}


@pytest.fixture(scope="module")
def episodes():
    return list(pathgen.sample("demo", 3))


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("form", ["name", "path", "list", "episode"])
def test_each_form_gives_what_its_dataset_gives(
    name, form, episodes, vocab, request, tmp_path, monkeypatch
):
    if name == "stats":
        request.getfixturevalue("tagger")
    elif name.startswith("plot"):
        pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    pathgen.write(episodes, "three.json")
    Path("data/r2r").mkdir(parents=True)
    pathgen.write(episodes, "data/r2r/R2R_val_seen.json")
    monkeypatch.setenv("PATHGEN_DATA", str(tmp_path / "data"))
    forms = {
        "name": "val_seen",
        "path": Path("three.json"),
        "list": episodes,
        "episode": episodes[0],
    }
    source = forms[form]
    dataset = pathgen.read(source)
    results = pathgen.baseline("shortest", dataset)
    assert CALLS[name](source, results, vocab) == CALLS[name](dataset, results, vocab)
