import pytest

import pathgen
from tests.viz import browsers


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with browsers.firefox(profile) if request.param == "firefox" else browsers.chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def twins():
    """From one house, since pairing all the demo's takes seconds."""
    return pathgen.pairs(n=5, data=pathgen.Data(scans=[pathgen.Data().scan("demo-0")]), max_edges=6)
