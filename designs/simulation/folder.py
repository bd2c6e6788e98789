"""The folder of one experiment: its settings, the trials finished so far, and its results."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from designs.files.atomic import refuse_inputs, replacing
from designs.files.spreadsheet import write_rows
from designs.strict_json import dumps, plain

Record = dict[str, Any]
"""One flat measurement, as a line of a CSV file holds it."""

SETTINGS = "experiment.json"
JOURNAL = "journal.jsonl"
REPORT = "report.html"
SUMMARY = "summary.json"
FIGURES = "figures"
TABLES = "tables"


class Folder:
    """Claims `path` for these settings, or finds that it was claimed for them before.

    `outputs` are the names that the experiment writes beside the usual ones. A folder is refused
    if it holds other settings, or if it has none and one of the names is taken.
    """

    def __init__(
        self, path: str | os.PathLike[str], settings: Mapping[str, Any], outputs: Iterable[str]
    ) -> None:
        self.path = Path(path)
        # Another release of either package may draw or fit other trials from the same seed.
        versions = {f"{name} version": version(name) for name in ("expander-designs", "numpy")}
        wanted = plain({**settings, **versions})
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{path}: is not a folder")
        names = (SETTINGS, JOURNAL, REPORT, SUMMARY, FIGURES, TABLES, *outputs)
        for name in names:
            refuse_inputs(self.path / name, *(self.path / name).rglob("*"))
        if found := self._settings():
            if changed := [key for key in {**wanted, **found} if wanted.get(key) != found.get(key)]:
                key = changed[0]
                raise ValueError(
                    f"{path}: holds an experiment with other settings ({key} is "
                    f"{dumps(found.get(key), None)} there, {dumps(wanted.get(key), None)} here); "
                    "choose another folder"
                )
            return
        if taken := [name for name in names if os.path.lexists(self.path / name)]:
            raise ValueError(
                f"{path}: already holds {', '.join(taken)}, which this experiment would replace; "
                "choose another folder"
            )
        self.path.mkdir(parents=True, exist_ok=True)
        self.write_json(SETTINGS, wanted)

    def _settings(self) -> dict[str, Any] | None:
        with suppress(FileNotFoundError, IsADirectoryError, ValueError):
            found = json.loads((self.path / SETTINGS).read_bytes())
            if isinstance(found, dict) and "experiment" in found:
                return found
        return None

    def finished(self) -> dict[str, Any]:
        """The result of each recorded task. A record that a kill cut short is run again."""
        results = {}
        with suppress(FileNotFoundError), (self.path / JOURNAL).open("rb") as journal:
            for line in journal:
                with suppress(ValueError, TypeError, KeyError):
                    record = json.loads(line)
                    results[record["task"]] = record["result"]
        return results

    def record(self, task: str, result: Any) -> None:
        # A record begins with its line break, so that it never joins one that was cut short.
        with (self.path / JOURNAL).open("ab") as journal:
            journal.write(b"\n" + json.dumps({"task": task, "result": result}).encode())

    def write(self, name: str, content: bytes) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        with replacing(self.path / name) as file:
            file.write(content)

    def write_csv(self, name: str, rows: Sequence[Record]) -> None:
        self.write_rows(name, list(rows[0]), (list(row.values()) for row in rows))

    def write_rows(
        self, name: str, headers: Sequence[str], rows: Iterable[Sequence[object]]
    ) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        write_rows(self.path / name, headers, rows)

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, f"{dumps(value)}\n".encode())
