"""The certificate format: claims and their evidence as JSON, tied to a matrix's hash.

docs/verifying.md lists the keys at the top. The parts below them are these.

witness
    A list of columns, or the `columns`, `values`, `support`, `in_kernel` and `lost_rows` of a
    vector γ. With `in_kernel`, integer values satisfy Xγ = 0 exactly outside the lost rows. For
    floats, the check bounds the distance to a true kernel vector and subtracts it.
conclusions.lost_rows
    Every claim and conclusion is about the worst case of so many lost rows.
conclusions.oracle_pair
    `s`, `kappa`, `delta` and `route`.
design.checksums
    For `rows` and for `columns`, in base 64, the low 16 bits of each line's CRC-32. That is taken
    over its non-zeros as pairs of an int64 index and a float64 value. All are little-endian.
facts.all_pairs, facts.all_overlaps, facts.all_products
    Whether all pairs of columns were compared: by their cosine, by the rows that they share, and by
    the product of one's pattern with the other's values. `facts.closest_pair` is the closest found.
facts.searches
    Pairs [j, c]: an exhaustive search found no j columns with more than c collisions.
facts.column_duals
    Matrices with a vector hᵢ for each column. A dual vector has an entry for each row that is not
    empty.
evidence.guessed_from
    The entry of `column_duals` that gives h = Σ vᵢhᵢ for a sign pattern v. With null, h = Xv. For
    rip1, h is always the sign of Xv with unit columns.
evidence.solved
    Pairs [number of a pattern, a better h]. Patterns are numbered by size, then by support in
    lexicographic order, then by signs with + first; the first sign is always +. rip1 and nullspace
    have only the size of their order. Where the recipe has a symmetry that takes any column to
    column 0, only supports with that column count.
evidence.enumerated_columns
    For rip2, the columns whose supports were all enumerated, in order.
evidence.row_sums, evidence.all_columns
    For the restricted eigenvalue, whether the row sums and the least eigenvalue of the Gram matrix
    were used.

Version 2 lacks `lost_rows`, `checksums`, `all_overlaps` and `all_products`, and the overlap of a
matrix that is no graph has `evidence.all_pairs`. Version 1 also lacks `failing_s`,
`failing_witness`, the two sources and the evidence of the restricted eigenvalue, and its nullspace
always has the order s.
"""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from designs.constants.study.base import COMPARISONS, Study
from designs.constants.study.column_duals import ColumnDuals
from designs.constants.study.constant import Constant
from designs.constants.threshold import Threshold
from designs.files.atomic import replacing
from designs.strict_json import plain
from designs.verification.checksums import checksums
from designs.verification.claims import Claim
from designs.verification.conclusions import Conclusions, oracle_pair
from expanders._support.arguments import integer

FORMAT = "expander-designs certificate"
VERSION = 3


def assemble(
    study: Study, constants: Sequence[Constant], conclusions: Conclusions
) -> dict[str, Any]:
    design, duals = study.design, _used_duals(study, constants)
    content: dict[str, Any] = plain(
        {
            "format": FORMAT,
            "version": VERSION,
            "design": {
                "n": design.shape[0],
                "p": design.shape[1],
                "normalization": design.normalization,
                "sha256": design.sha256,
                "recipe": design.recipe,
                "checksums": checksums(design),
            },
            "s": study.s,
            "conclusions": conclusions,
            "claims": [Claim.of(c).entry() | {"evidence": c.evidence(duals)} for c in constants],
            "facts": {
                **{f"all_{name}": study.comparisons.get(name, False) for name in COMPARISONS},
                "closest_pair": study.coherence.witness,
                "searches": study.searches,
                "column_duals": [each.vectors for each in duals],
            },
        }
    )
    return content | {"digest": digest(content)}


def _used_duals(study: Study, constants: Sequence[Constant]) -> list[ColumnDuals]:
    """The dual vectors that some result rests on. Each set is as large as the matrix."""
    pair = oracle_pair(study, constants)
    used = [constant.duals for constant in constants]
    used += [Threshold(study, constants).proof().duals, pair.duals if pair else None]
    return [duals for duals in study.duals if duals in used]


def digest(content: Mapping[str, Any]) -> str:
    """Shows that the text was edited. It is no signature, and no claim rests on it."""
    rest = {key: value for key, value in content.items() if key != "digest"}
    return sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()


def write(content: Mapping[str, Any], path: str | PathLike[str]) -> None:
    """A line for each key and each claim: readable, without a line for every number."""

    def text(key: str, value: Any) -> str:
        if key != "claims":
            return json.dumps(value)
        return "[\n" + ",\n".join(f"    {json.dumps(claim)}" for claim in value) + "\n  ]"

    lines = ",\n".join(f'  "{key}": {text(key, value)}' for key, value in content.items())
    with replacing(path) as file:
        file.write(f"{{\n{lines}\n}}\n".encode())


def read(source: Mapping[str, Any] | str | PathLike[str]) -> Mapping[str, Any]:
    where, content = "the certificate", source
    if isinstance(source, str | PathLike):
        where = str(source)
        try:
            content = json.loads(Path(source).read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{where}: is not JSON: {error}") from None
    if not isinstance(content, Mapping) or content.get("format") != FORMAT:
        raise ValueError(f"{where}: is not a certificate; `verify --certificate` writes one")
    if integer(f"{where}: the version", content.get("version")) > VERSION:
        raise ValueError(f"{where}: version {content['version']} needs a newer expander-designs")
    return content
