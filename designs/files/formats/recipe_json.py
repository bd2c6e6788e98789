"""The metadata alone, for designs too large to store."""

import json
from typing import BinaryIO

from designs.design import Design
from designs.files.contents import (
    Contents,
    InputFile,
    Progress,
    from_metadata_fields,
    metadata,
    parsed_as,
)
from designs.files.text import open_text


def read(source: InputFile) -> Contents:
    text, _ = open_text(source)
    with parsed_as("JSON"):
        fields = json.load(text)
    if isinstance(fields, dict) and "family" in fields:
        return Contents(None, recipe=fields)
    if not isinstance(fields, dict) or not fields.get("recipe"):
        raise ValueError('holds no recipe: it must have the key "recipe" or "family"')
    return from_metadata_fields(fields)


def write(design: Design, file: BinaryIO, progress: Progress) -> None:
    file.write(json.dumps(metadata(design), indent=2).encode() + b"\n")


def refuse_unfit(design: Design) -> None:
    if design.recipe is None:
        raise ValueError(".json holds only a recipe, and this design has none; use .npz")
