import galois
import pytest


@pytest.fixture(scope="session")
def reference_field():
    """galois's own GF(q), in the mode that compiles nothing."""

    def field(q):
        galois.GF(galois.factors(q)[0][0], compile="python-calculate")
        return galois.GF(q, compile="python-calculate")

    return field
