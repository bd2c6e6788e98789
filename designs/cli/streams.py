"""Standard output and error that survive a closed pipe and an encoding without Greek letters."""

import codecs
import errno
import io
import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO, cast

_SPELL_OUT = "expander-designs.spell-out"
_SIGNS = {
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~",
    "−": "-",
    "–": "-",
    "—": "-",
    "─": "-",
    "×": "x",
    "·": "*",
    "±": "+-",
    "½": "1/2",
    "‖": "||",
    "∞": "inf",
    "√": "sqrt",
    "→": "->",
    "⟨": "<",
    "⟩": ">",
    "…": "...",
    "’": "'",
    "ℓ": "l",
    "λ": "lambda",  # Unicode's name for it is "lamda".
    "Λ": "Lambda",
}
_SCRIPT_MARKS = {"<sub>": "_", "<super>": "^"}
# Windows reports a closed pipe as an invalid argument.
_READER_HAS_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)


def printable(text: str, stream: TextIO) -> str:
    """`text`, with each character that the stream cannot encode spelt in ASCII, as λ₀: lambda_0."""
    encoding = stream.encoding or "utf-8"
    return text.encode(encoding, _SPELL_OUT).decode(encoding)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    text, place = error.object, error.start
    return _spelling(text[place], previous=text[place - 1] if place else " "), place + 1


def _spelling(character: str, previous: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if mark := _script_mark(character):
        base = _spelling(unicodedata.normalize("NFKC", character)[0], " ")
        return base if mark == _script_mark(previous) else mark + base
    match unicodedata.name(character, "").split():
        case ["GREEK", "SMALL", "LETTER", name]:
            return name.lower()
        case ["GREEK", "CAPITAL", "LETTER", name]:
            return name.title()
    # An escape keeps two of a user's labels apart, where a question mark would not.
    return character.encode("ascii", "backslashreplace").decode()


def _script_mark(character: str) -> str | None:
    return _SCRIPT_MARKS.get(unicodedata.decomposition(character).partition(" ")[0])


codecs.register_error(_SPELL_OUT, _spell_out)


class _Tolerant(io.TextIOBase):
    """Passes text on to `stream`, and drops it once nobody reads.

    Any other failure, such as a full disk, is raised if the stream `holds_results`.
    """

    def __init__(self, stream: TextIO | None, holds_results: bool) -> None:
        # Python has no stream for a descriptor that was closed before it started.
        self._stream = stream or io.StringIO()
        self._holds_results = holds_results

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding or "utf-8"

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, text: str) -> int:
        if text == "":  # click tries an empty write first, and ignores any error that it raises.
            return 0
        try:
            self._stream.write(printable(text, self._stream))
            self._stream.flush()
        except OSError as error:
            # Python flushes the stream again as it exits, and would change the status on failure.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self.fileno())
            if self._holds_results and error.errno not in _READER_HAS_GONE:
                raise OSError(error.errno, error.strerror, "standard output") from error
        return len(text)


@contextmanager
def tolerant_streams() -> Iterator[None]:
    """Within the block, who reads the output and in what encoding changes no work and no status."""
    with (
        redirect_stdout(cast(TextIO, _Tolerant(sys.stdout, holds_results=True))),
        redirect_stderr(cast(TextIO, _Tolerant(sys.stderr, holds_results=False))),
    ):
        yield
