import pytest

import pathgen


@pytest.fixture(scope="session")
def twins():
    """Made once and of short paths, since finding twins is slow."""
    made = pathgen.pairs("demo", n=60, max_edges=5, style="precise", instructions=1)
    kept = pathgen.Dataset(list(made))
    kept.meta = made.meta
    return kept
