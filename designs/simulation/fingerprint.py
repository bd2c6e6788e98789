"""A digest of a user's function, so that one function's trials are never taken for another's."""

import pickle
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from site import getsitepackages, getusersitepackages
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

# A folder records the version of these packages, which stands for their code.
_OUR_PACKAGES = ("designs", "expanders")


def fingerprint(function: object) -> str:
    """A digest of the code, and of the values and the user's other code that it refers to.

    Comments, line numbers and the name of the file play no part. Installed libraries count by
    name. What cannot be described, such as an open file, gets a digest that matches no other.
    """
    description = BytesIO()
    try:
        _Describer(description).dump(function)
    except Exception:
        return uuid4().hex
    return sha256(description.getvalue()).hexdigest()[:32]


class _Describer(pickle.Pickler):
    """Writes a pickle that holds the user's code by its content. It is never loaded."""

    def persistent_id(self, value: Any) -> str | None:
        # The order of a set, and whether equal strings are one object, differ between processes.
        if type(value) in (set, frozenset):
            return repr(sorted(map(fingerprint, value)))
        return repr(value) if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        parts = _parts(value)
        # A list's items are written after the list itself, so functions may refer to each other.
        return NotImplemented if parts is None else (list, (), None, iter(parts))


def _parts(value: Any) -> list[Any] | None:
    """What decides the behaviour of a piece of code, or None if the usual pickle will do."""
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type) and _is_users(value.__module__):
        members = [(k, v) for k, v in vars(value).items() if _describes_class(k, v)]
        return [value.__name__, value.__bases__, members]
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        if _is_users(value.__globals__.get("__name__", "")):
            used = list(_lookups(value.__globals__, sorted(_names(value.__code__))))
            return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used]
        # A library's decorator may have wrapped the user's function.
        return [value.__code__, enclosed] if hasattr(value, "__wrapped__") else None
    wrapped = getattr(value, "__wrapped__", None) if callable(value) else None
    is_wrapper = isinstance(wrapped, FunctionType) and _is_users(wrapped.__module__)
    return [wrapped] if is_wrapper else None


def _describes_class(name: str, member: object) -> bool:
    """Methods and the class's own attributes do. What Python itself adds to a class does not."""
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))


def _names(code: CodeType) -> set[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _lookups(
    namespace: dict[str, Any], names: list[str], visited: tuple[ModuleType, ...] = ()
) -> Iterator[tuple[str, Any]]:
    """What these names mean in a module, and in the user's modules that it reaches by them."""
    for name in (name for name in names if name in namespace):
        value = namespace[name]
        yield name, value
        if isinstance(value, ModuleType) and value not in visited and _is_users(value.__name__):
            yield from _lookups(vars(value), names, (*visited, value))


@cache
def _is_users(module_name: str) -> bool:
    """Whether this module may be edited between two runs, unlike an installed one."""
    if module_name.partition(".")[0] in (*_OUR_PACKAGES, *sys.stdlib_module_names):
        return False
    file = Path(getattr(sys.modules.get(module_name), "__file__", None) or "")
    libraries = [sysconfig.get_path("stdlib"), getusersitepackages(), *getsitepackages()]
    return not any(map(file.is_relative_to, libraries))
