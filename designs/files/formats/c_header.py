"""A C99 header that gives a design's columns, for firmware. The C stands in `c_templates/`.

A column's rows and its values are described apart. So a Reed–Solomon graph with signs computes
its rows, and stores one bit for each entry.
"""

import json
import re
import unicodedata
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import numpy as np
from numpy.typing import NDArray

from designs.design import Design
from designs.files.contents import InputFile, Progress
from expanders.constructions import shuffle_seeds
from expanders.constructions.shortened import ShortenedGraph
from expanders.constructions.shuffled import Shuffle
from expanders.field import finite_field
from expanders.graph import Graph, Ints

_COMPUTED_FAMILIES = ("reed-solomon", "shortened", "guv")
_MAX_ROWS = 2**32
# A table of this many numbers takes gcc over ten seconds, and few microcontrollers hold more.
_MAX_STORED = 2**22
# The logarithms and powers of this field take 6 kB. A larger field multiplies digit by digit.
_MAX_TABLED_FIELD = 2**10
_LINE_WIDTH = 100

Tables = dict[str, NDArray[Any]]
"""The arrays that the header holds, by name."""
Description = tuple[dict[str, Any], Tables]
"""What the templates need of one part of a design: its parameters, and its arrays."""


def read(source: InputFile) -> NoReturn:
    raise ValueError(
        "a C header is only written; read the file that it was made from, "
        "or a .json file with the recipe from its first comment"
    )


def refuse_unfit(design: Design) -> None:
    n, p = design.shape
    if n > _MAX_ROWS:
        raise ValueError(f"a C header numbers the rows in 32 bits, and this design has {n:,}")
    if design.graph and _is_computed(design.graph):
        return
    if p > _MAX_STORED or not 0 < design.nnz <= _MAX_STORED:
        raise ValueError(
            f"a C header stores from 1 to {_MAX_STORED:,} non-zeros in at most as many columns; "
            f"only {', '.join(_COMPUTED_FAMILIES)} without signs are computed, at any size"
        )


def identifier(stem: str) -> str:
    """What the header's names begin with: the file's stem, as far as C allows."""
    # Systems differ in whether é is one character or two, and must give the same names.
    letters = (c for c in unicodedata.normalize("NFKD", stem) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9_]+", "_", "".join(letters))
    return name if name[:1].isalpha() else f"design_{name.lstrip('_')}".rstrip("_")


def write(design: Design, file: BinaryIO, progress: Progress, stem: str) -> None:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    pattern, recipe = design.pattern, design.recipe and json.dumps(design.recipe)
    rows, row_tables = _code(pattern) if pattern and _is_computed(pattern) else _row_table(design)
    values, value_tables = _values(design)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("c_templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters.update(c_type=_c_type, c_numbers=_c_numbers)
    text = templates.get_template("header.h.jinja").render(
        {"n": design.shape[0], "p": design.shape[1], **rows, **values},
        tables=row_tables | value_tables,
        recipe=recipe,
        digest=sha256(recipe.encode()).hexdigest() if recipe else design.sha256,
    )
    prefixes = {"mine": identifier(stem), "MINE": identifier(stem).upper()}
    file.write(re.sub(r"\b(mine|MINE)(?=_)", lambda word: prefixes[word[0]], text).encode("ascii"))


def _is_computed(graph: Graph) -> bool:
    return (graph.recipe or {}).get("family") in _COMPUTED_FAMILIES


def _code(graph: Graph) -> Description:
    recipe = {"m": 1, **(graph.recipe or {})}
    field, code = finite_field(recipe["q"]), graph.unshuffled
    parameters = {**recipe, "method": "polynomials", "prime": field.prime}
    parameters["reduction"] = field.reduction
    tables: Tables = {}
    if field.prime < field.order <= _MAX_TABLED_FIELD:
        # Zero has no logarithm, and the C never reads its place.
        tables["log"] = _narrowed(np.append(0, field.log[1:]))
        tables["exp"] = _narrowed(field.exp[: 2 * field.order - 3])
    if recipe["m"] > 1:
        tables["modulus"] = _narrowed(np.array(recipe["modulus"]))
    if isinstance(code, ShortenedGraph):
        radices = code.radices.tolist()
        parameters |= {"method": "shortened", "radix": radices[0], "digit_rows": sum(radices)}
        parameters["larger"] = radices.count(radices[0])
    if keys := [Shuffle(graph.p, seed).keys for seed in shuffle_seeds(recipe)]:
        tables["keys"], parameters["rounds"] = np.concatenate(keys), keys[0].size
    return parameters, tables


def _row_table(design: Design) -> Description:
    """Regular columns need no starts, and full ones no rows."""
    matrix = design.tocsc()
    counts = np.diff(matrix.indptr)
    tables: Tables = {}
    if counts.min() < counts.max():
        tables["starts"] = _narrowed(matrix.indptr)
    if counts.min() < design.shape[0]:
        tables["neighbors"] = _narrowed(matrix.indices)
    return {"method": "table", "degree": counts.max()}, tables


def _values(design: Design) -> Description:
    """One value; or up to 256 levels, with a code of 1, 2, 4 or 8 bits an entry; or all entries."""
    entries = np.array([design.scale]) if design.graph else design.tocsc().data
    levels, codes = np.unique(entries, return_inverse=True)
    if levels.size == 1:
        return {"value": levels.item()}, {}
    if levels.size > 256:
        return {}, {"entries": entries}
    bits = next(bits for bits in (1, 2, 4, 8) if levels.size <= 2**bits)
    digits = np.unpackbits(codes.astype(np.uint8)[:, None], 1, bits, "little")
    return {"code_bits": bits}, {"levels": levels, "codes": np.packbits(digits, None, "little")}


def _narrowed(numbers: Ints) -> Ints:
    return numbers.astype(np.min_scalar_type(numbers.max()))


def _c_type(table: NDArray[Any]) -> str:
    return "double" if table.dtype.kind == "f" else f"{table.dtype}_t"


def _c_numbers(table: NDArray[Any]) -> str:
    # Without the suffix, a decimal constant from 2^63 on has no type in C.
    ending = "u," if table.dtype == np.uint64 else ","
    words = [f"{number}{ending}" for number in table.tolist()]
    count = (_LINE_WIDTH - 4) // (max(map(len, words)) + 1)
    return "\n".join(f"    {' '.join(words[i : i + count])}" for i in range(0, len(words), count))
