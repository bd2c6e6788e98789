"""The font of a report's plots, cut down to the characters that they use.

Each PDF embeds its own part of the font. Cutting that from the whole of DejaVu Sans, with its
thousands of glyphs, takes longer than drawing the plot twice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from string import printable
from tempfile import TemporaryDirectory

SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
# What the ticks and the shortened labels may hold, whatever a plot says.
_ALWAYS = f"{printable}{SUPERSCRIPTS}−·…"


@contextmanager
def small_font(text: str) -> Iterator[Path]:
    """A font file with the characters of `text`, which lasts as long as the block."""
    from fontTools import subset  # type: ignore[import-untyped]
    from matplotlib import get_data_path

    options = subset.Options(glyph_names=True, notdef_outline=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=_ALWAYS + text)
    whole = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    with TemporaryDirectory() as folder, subset.load_font(whole, options) as font:
        subsetter.subset(font)
        font.save(path := Path(folder, whole.name))
        yield path
