"""The decorators for compiled code. Importing this loads numba, so import kernel modules late.

A cached kernel is not recompiled when a callee in another file changes: keep them in one file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile serial code that releases the GIL. Numba's own threads would not survive a fork."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # No folder is writable: compile in every process.
            compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
