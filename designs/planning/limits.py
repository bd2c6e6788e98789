"""The limits that a user sets on a plan, and the error when no design keeps them."""

from dataclasses import dataclass

from expanders._support.arguments import MAX_INDEX, integer


class NoPlanError(ValueError):
    """The arguments are valid, and no design meets them."""


@dataclass(frozen=True)
class Limits:
    family: str | None
    max_degree: int
    max_row_weight: int

    @classmethod
    def checked(
        cls,
        family: str | None = None,
        max_degree: int | None = None,
        max_row_weight: int | None = None,
    ) -> "Limits":
        """None stands for no limit."""
        return cls(
            family,
            MAX_INDEX if max_degree is None else integer("max_degree", max_degree),
            MAX_INDEX if max_row_weight is None else integer("max_row_weight", max_row_weight),
        )
