"""Random numbers that depend on the labels of a trial, and never on the order of the run."""

from hashlib import sha256

import numpy as np

from designs.strict_json import dumps

SeedLabel = int | float | str


def seed_of(*labels: SeedLabel) -> int:
    return int.from_bytes(sha256(dumps(labels, None).encode()).digest()[:16])


def stream(*labels: SeedLabel) -> np.random.Generator:
    return np.random.default_rng(seed_of(*labels))
