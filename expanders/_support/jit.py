"""The decorators for compiled code. Importing this loads numba, so import kernel modules late.

A kernel may call one that its module imports by name, and is recompiled when either file changes.
With NUMBA_DISABLE_JIT=1 every kernel runs as plain Python, for a debugger or a coverage tool.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, wraps
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import intrinsic, is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile serial code that releases the GIL. Numba's own threads would not survive a fork."""
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled._cache = _SharedCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def intrinsic_or(plain: Function, typer: Callable[..., Any]) -> Function:
    """The numba intrinsic that `typer` defines, or without compilation, its equivalent `plain`."""
    return plain if numba.config.DISABLE_JIT else cast(Function, intrinsic(typer))


def _interpreted(function: Function) -> Function:
    """`function` as plain Python, with the arithmetic and the result types of compiled code."""

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        # Compiled arithmetic wraps around and divides by zero silently, and kernels rely on that.
        with np.errstate(all="ignore"):
            result = function(*arguments, **options)
        return (
            tuple(map(_python_integer, result))
            if type(result) is tuple
            else _python_integer(result)
        )

    return cast(Function, run)


def _python_integer(value: Any) -> Any:
    """Callers compute exact fractions from a kernel's integers, where NumPy's would overflow."""
    return value.item() if isinstance(value, np.integer | np.bool_) else value


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """A cache that any number of processes may fill at once.

    Numba numbers a function's compiled versions in an index that has no lock. Two processes can
    take the same number for different argument types, and later runs then load the wrong code.
    Here each version has an index of its own, so whoever writes a file writes the same code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _FilePerVersion(function, self._impl)


class _FilePerVersion:
    def __init__(self, function: Callable[..., Any], naming: Any) -> None:
        self._function = function
        self._folder, self._name = naming.locator.get_cache_path(), naming.filename_base
        self._own_stamp = naming.locator.get_source_stamp()

    def load(self, key: Any) -> Any:
        return self._file(key).load(key)

    def save(self, key: Any, code: Any) -> None:
        self._file(key).save(key, code)

    def _file(self, key: Any) -> Any:
        version = sha256(repr((key, self._stamps, numba.__version__)).encode()).hexdigest()
        return IndexDataCacheFile(self._folder, f"{self._name}.{version[:16]}", self._stamps)

    @cached_property
    def _stamps(self) -> list[Any]:
        """Numba compiles a callee into its caller, but watches only the caller's file."""
        functions, stamps = [self._function], {self._function.__module__: self._own_stamp}
        for function in functions:
            kernels = filter(is_jitted, list(function.__globals__.values()))
            for callee in (compiled.py_func for compiled in kernels):
                if callee.__module__ not in stamps:
                    stamps[callee.__module__] = Path(callee.__code__.co_filename).stat().st_mtime
                    functions.append(callee)
        return list(stamps.values())
