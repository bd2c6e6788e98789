"""The certificate format: claims and their evidence as JSON, tied to a matrix's hash."""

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
# Version 2 adds the failing signal, and null space constants of other orders than s. Version 3
# adds lost rows, the proofs from a pattern, and the checksums.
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
