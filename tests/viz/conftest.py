import pytest

import pathgen


@pytest.fixture(scope="session")
def twins():
    """From one house, since pairing all the demo's takes seconds."""
    return pathgen.pairs(n=5, data=pathgen.Data(scans=[pathgen.Data().scan("demo-0")]), max_edges=6)
