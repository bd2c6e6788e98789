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


NOT_COVERING_LOST_ROWS = tuple(kind.name for kind in _KINDS if not kind.covers_lost_rows)


def applicable(design: Design, lost_rows: int = 0) -> list[str]:
    left_out = NOT_COVERING_LOST_ROWS if lost_rows else ()
    return [kind.name for kind in _KINDS if kind.name not in left_out and kind.applies(design)]


def constant_kind(name: object, design: Design, lost_rows: int = 0) -> type[Constant]:
    kind = CONSTANTS[choice("a constant", name, CONSTANTS)]
    if lost_rows and not kind.covers_lost_rows:
        raise ValueError(
            f"lost rows are not covered for {kind.name}: verify it without them, or use one of "
            f"{', '.join(applicable(design, lost_rows))}"
        )
    if not kind.applies(design):
        raise ValueError(f"{kind.name} needs {kind.needs}")
    return kind
