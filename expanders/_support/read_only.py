"""Objects whose hash, recipe and proofs would go stale if an attribute changed."""

from functools import cached_property


class ReadOnly:
    """Each attribute can be set once, which the constructor does."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) or isinstance(getattr(type(self), name, None), cached_property):
            raise AttributeError(f"{self!r} is read-only, so its {name} cannot be changed")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{self!r} is read-only, so its {name} cannot be deleted")
