import pytest

import pathgen


@pytest.fixture(scope="session")
def twins():
    """From one house, since pairing all the demo's takes seconds."""
    return pathgen.pairs([own for own in pathgen.read("demo") if own.scan == "demo-0"], n=5)
