"""The constants by name, in the order in which they are reported."""

from designs.constants.definitions.coherence import Coherence
from designs.constants.definitions.compatibility import Compatibility
from designs.constants.definitions.expansion import Expansion
from designs.constants.definitions.nullspace import Nullspace
from designs.constants.definitions.overlap import Overlap
from designs.constants.definitions.restricted_eigenvalue import RestrictedEigenvalue
from designs.constants.definitions.rip1 import Rip1
from designs.constants.definitions.rip2 import Rip2
from designs.constants.definitions.udp import Hs1, Udp
from designs.constants.study.constant import Constant
from designs.design import Design
from expanders._support.arguments import choice

_KINDS: tuple[type[Constant], ...] = (
    Overlap,
    Expansion,
    Rip1,
    Nullspace,
    Udp,
    Compatibility,
    RestrictedEigenvalue,
    Hs1,
    Coherence,
    Rip2,
)
CONSTANTS = {kind.name: kind for kind in _KINDS}


def constant_kind(name: object, design: Design) -> type[Constant]:
    kind = CONSTANTS[choice("a constant", name, CONSTANTS)]
    if not kind.applies(design):
        raise ValueError(f"{kind.name} needs {kind.needs}")
    return kind
