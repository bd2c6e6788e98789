"""A table as a LaTeX file, which compiles by itself and can also be read with `\\input`.

The file is ASCII, so that it needs no font or encoding beyond LaTeX's own.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from string import ascii_letters

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATHEMATICS = {
    **{chr(ord("α") + place): f"\\{name}" for place, name in enumerate(_GREEK.split())},
    **{letter: f"\\{unicodedata.name(letter).split()[-1].title()}" for letter in "ΓΔΘΞΠΣΦΨΩ"},
    **{chr(ord("₀") + digit): f"{{}}_{digit}" for digit in range(10)},
    **{"Λ": r"\Lambda", "µ": r"\mu", "ℓ": r"\ell", "²": "{}^2", "ᵀ": r"{}^\top", "‖": r"\|"},
    **{"≤": r"\leq", "≥": r"\geq", "×": r"\times", "±": r"\pm", "∞": r"\infty", "−": "-"},
    **{"·": r"\cdot", "√": r"\surd", "<": "<", ">": ">", "|": "|"},
}
_TEXT = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{'"': r"\texttt{\char34}", "…": r"\dots{}", "’": "'"},
    **{"–": r"\textendash{}", "—": r"\textemdash{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}"},
}
# The combining accents, and the command for each.
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc", strict=True)
)  # fmt: skip
# Between these characters, as in -- and !`, TeX would set one other in their place.
_LIGATURE = re.compile("(?<=[-`'!?])(?=[-`'])")
_ROWS_A_PAGE = 45
_WIDEST_PAPER_EM = 1500

# LaTeX makes the two commands equal at \begin{document}, which tells whether the file is included.
_OPENING = r"""%% Compile this file, or \input it in a document that loads %(packages)s.
\ifx\documentclass\usepackage
  \def\aftertable{}
\else
  \documentclass{article}
  \usepackage[paperwidth=%(width)dem,paperheight=72em,margin=3em]{geometry}
  \usepackage{%(packages)s}
  \pagestyle{empty}
  \begin{document}
  \centering
  \def\aftertable{\end{document}}
\fi"""


def document(
    headers: Sequence[str], rows: Sequence[Sequence[str]], bold: Collection[tuple[int, int]] = ()
) -> str:
    """`bold` has the (row, column) of each cell that should stand out."""
    is_long = len(rows) > _ROWS_A_PAGE
    environment = "longtable" if is_long else "tabular"
    cells = [[text(cell) for cell in row] for row in (headers, *rows)]
    # Counted in characters of the source at 0.6 em each, the paper is on the wide side.
    width = sum(2 + 0.6 * max(map(len, column)) for column in zip(*cells, strict=True))
    paper = {
        "width": min(8 + width, _WIDEST_PAPER_EM),
        "packages": "booktabs" + ",longtable" * is_long,
    }
    body = [
        [rf"\textbf{{{cell}}}" if (i, j) in bold else cell for j, cell in enumerate(row)]
        for i, row in enumerate(cells[1:])
    ]
    lines = [
        _OPENING % paper,
        rf"\begin{{{environment}}}{{{'l' * len(headers)}}}",
        r"\toprule",
        _line(cells[0]),
        r"\midrule" + r"\endhead" * is_long,
        *map(_line, body),
        r"\bottomrule",
        rf"\end{{{environment}}}",
        r"\aftertable",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Sequence[str]) -> str:
    # These two would be read as options of the command that ends the line before.
    return "{}" * cells[0].startswith(("[", "*")) + " & ".join(cells) + r" \\"


def text(words: str) -> str:
    """LaTeX that prints these words. A character that its fonts lack appears as its code point."""
    parts = re.split(f"([{re.escape(''.join(_MATHEMATICS))}]+)", " ".join(words.split()))
    for place, part in enumerate(parts):
        if place % 2:
            parts[place] = f"${''.join(map(_MATHEMATICS.__getitem__, part))}$"
        else:
            parts[place] = "".join(map(_character, unicodedata.normalize("NFC", part)))
    return _LIGATURE.sub("{}", "".join(parts))


def _character(character: str) -> str:
    if character in _TEXT or " " <= character <= "~":
        return _TEXT.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0] in ascii_letters and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[U+{ord(character):04X}]}}"
