import numpy as np
import pytest

from designs.experiments.comparison import entrants, run


@pytest.fixture
def without_slow_parts(monkeypatch):
    """Other tests cover a comparison's proofs and pages, which take nearly all of its time."""
    nothing = entrants.prove(np.ones((2, 3)), 1, 0.01)
    monkeypatch.setattr(run, "prove", lambda *_: nothing)
    monkeypatch.setattr(run, "write_page", lambda *_: None)
    monkeypatch.setattr(entrants, "numerical_rank", lambda design: None)
