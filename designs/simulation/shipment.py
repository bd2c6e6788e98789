"""How a function, with all that it refers to, travels to a worker and is run there."""

import io
import pickle
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from site import getsitepackages, getusersitepackages
from types import FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from designs.strict_json import plain
from expanders._support.threads import one_blas_thread, thread_limit

Work = Callable[[Any], Any]

VERSION = version("expander-designs")
_unpacked: dict[str, Work] = {}


def perform(work: Work, task: Any) -> Any:
    """`work(task)` in JSON's own types, with the same bits in whichever process it runs."""
    with one_blas_thread():
        return plain(work(task))


@dataclass(frozen=True)
class Shipment:
    """Work that is pickled once for a whole run, and unpickled once in each worker."""

    pickled: NDArray[np.uint8]
    """An array, because joblib shares a large one with its workers through a single file."""
    version: str = field(default_factory=lambda: VERSION)
    name: str = field(default_factory=lambda: uuid4().hex)

    def perform(self, pickled_task: bytes, threads: int) -> Any:
        with thread_limit(threads):
            return perform(self._work(), pickle.loads(pickled_task))

    def _work(self) -> Work:
        if self.version != VERSION:
            raise ValueError(f"a worker has expander-designs {VERSION}, not {self.version}")
        if (work := _unpacked.get(self.name)) is None:
            _unpacked.clear()
            try:
                work = _unpacked[self.name] = pickle.loads(self.pickled.data)
            except ImportError as error:
                raise ValueError(f"a worker lacks a package that you use: {error}") from error
        return work


def pack(work: Work) -> Shipment:
    """Raises ValueError if `work` refers to something that cannot leave this process."""
    return Shipment(np.frombuffer(pickled(work), np.uint8))


def pickled(value: Any) -> bytes:
    """A pickle that holds the code of the user's own scripts, which a worker may not have."""
    with suppress(Exception), io.BytesIO() as file:
        _ScriptPickler(file).dump(value)
        return file.getvalue()
    # A script may hold a lock or an open file. A worker can still use it, by importing it.
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise ValueError(
            f"your function cannot be sent to other processes ({error}); use jobs=1"
        ) from error


class _ScriptPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Treats the user's modules as cloudpickle treats `__main__`: their code goes in the pickle."""

    def dump(self, value: Any) -> None:
        self._registered: list[ModuleType] = []
        try:
            super().dump(value)
        finally:
            for module in self._registered:
                cloudpickle.unregister_pickle_by_value(module)

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, FunctionType | type)
        module = sys.modules.get(value.__module__) if is_code else value
        if (
            isinstance(module, ModuleType)
            and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
            and _is_script(module)
        ):
            cloudpickle.register_pickle_by_value(module)
            self._registered.append(module)
        return super().reducer_override(value)


def _is_script(module: ModuleType) -> bool:
    """Whether this is a file of Python that belongs to no package and is not installed."""
    file = Path(getattr(module, "__file__", None) or "")
    libraries = [sysconfig.get_path("stdlib"), getusersitepackages(), *getsitepackages()]
    return (
        file.suffix == ".py"
        and not file.with_name("__init__.py").exists()
        and not any(map(file.is_relative_to, libraries))
    )
