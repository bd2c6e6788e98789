"""Split lines of text into cells, at tabs, semicolons, bars, commas or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, takewhile

from designs.files.tables.cells import is_number, is_text
from designs.files.tables.headings import heading_kind
from designs.files.tables.sheet import Line, Sheet, tidy

# In order of precedence: a cell between tabs may hold commas, but not the other way round.
_DELIMITERS = "\t;|, "
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 2000
_WORD_AND_NUMBER = re.compile(r"(?=[^\s,]*[^\s,\d.-])([^\s,]+)[ ,]+[-+\[({]?\d+")
_OPENS_TWICE = re.compile(r"\s*[\[(]\s*[\[({]")
_INNER_LIST = re.compile(r"[\[({]([^][(){}]*)[])}]")
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")


def split(texts: list[str], at_spaces: bool = True) -> Sheet:
    """The cells in the lines of a text file."""
    if _OPENS_TWICE.match("".join(texts[:2])):
        return Sheet(_inner_lists("".join(texts)), "[")
    # A stray quote in an opening comment must not swallow the lines that follow.
    comments = [text.replace('"', "") for text in takewhile(lambda text: text[:2] == "# ", texts)]
    texts = texts[len(comments) :]
    delimiter = _delimiter(texts, _DELIMITERS if at_spaces else _DELIMITERS.strip(" "))
    lines = list(_split_at(comments + texts, delimiter or "\t"))
    if not lines:
        raise ValueError("is empty")
    return Sheet(_with_whole_names(lines) if delimiter == " " else lines, delimiter)


def _inner_lists(text: str) -> list[Line]:
    """A line for each inner list, if the text is a list of lists as Python or JSON prints it."""
    text = _NUMPY_SCALAR.sub(r"\1", " ".join(text.split()))
    if not re.fullmatch(r"[\[(][ ,]*[])]", _INNER_LIST.sub("", text)):
        raise ValueError("starts as a list of lists, but is cut short or holds something else")
    # An empty list must stay a line, or the lists after it would move up.
    lists = [inner.strip() or "[]" for inner in _INNER_LIST.findall(text)]
    lines = _split_at(lists, "," if "," in text else " ")
    return [line._replace(cells=[cell.strip("'") for cell in line.cells]) for line in lines]


def _split_at(texts: Iterable[str], delimiter: str) -> Iterator[Line]:
    if delimiter == " ":
        texts = (text.replace("\t", " ").replace("\xa0", " ").strip() + "\n" for text in texts)
    reader = csv.reader(chain(texts, [""]), delimiter=delimiter, skipinitialspace=True)
    start, cells = 1, [""]
    with suppress(csv.Error):  # Its one fault here is a cell that is too long.
        for cells in reader:
            yield from tidy([(start, cells)])
            first, start = start, reader.line_num + 1
        if not cells:  # The empty line that we added came through, so every quote was closed.
            return
        start = first
    raise ValueError(f"line {start}: a quote is left open, or a cell is too long")


def _delimiter(texts: list[str], delimiters: str) -> str:
    """The first delimiter that splits most lines and leaves no number stuck to its neighbour.

    `csv.Sniffer` goes by regularity alone, and so splits at decimal commas and in titles.
    """
    sample = [text for text in texts if text.strip()]
    # Where a label holds a line break, the last lines may start inside quotes.
    if not any(text.count('"') % 2 for text in sample):
        sample = [_beginning(text) for text in sample if text[:2] != "# "]
        sample = sample[:1] + sample[1:][-_SAMPLE_LINES:]
    splits = {delimiter: _split_lines(sample, delimiter) for delimiter in delimiters}
    if sample and splits.get(sample[0][0].strip(" ")):  # It follows an empty corner cell.
        return sample[0][0]
    fitting = [delimiter for delimiter in delimiters if splits[delimiter]]
    clean = [mark for mark in fitting if not _leaves_numbers_stuck(splits[mark], mark)]
    return next(iter(clean or fitting), "")


def _beginning(text: str) -> str:
    part = text[:_SAMPLE_WIDTH]
    return part + '"' * (part.count('"') % 2)


def _split_lines(sample: list[str], delimiter: str) -> list[Line]:
    """The lines that the delimiter splits, if they are at least half of those with data."""
    try:
        lines = list(_split_at(sample, delimiter))
    except ValueError:  # The fault is reported when the whole file is split.
        lines = list(
            _split_at([text[:_SAMPLE_WIDTH].replace('"', "") for text in sample], delimiter)
        )
    with_digits = [line for line in lines if re.search(r"\d", "".join(line.cells))]
    data = with_digits if 3 * len(with_digits) >= len(lines) else lines
    is_most = 2 * sum(line.width > 1 for line in data) >= len(data)
    is_headed = sum(bool(heading_kind(cell)) for line in lines[:1] for cell in line.cells) > 1
    return [x for x in lines if x.width > 1] if is_most or (is_headed and delimiter != " ") else []


def _leaves_numbers_stuck(lines: list[Line], delimiter: str) -> bool:
    """Whether cells such as "5 0" or "S1 4" show that the real delimiter is another."""
    # In "S1 4" the word alone tells the lines apart, whereas "Tube 1" needs its number.
    words = [match[1] for line in lines if (match := _WORD_AND_NUMBER.fullmatch(line.cells[0]))]
    if delimiter != "\t" and len(set(words)) == len(lines) > 2:
        return True

    def is_stuck(line: Line) -> bool:
        if ' "' in line.cells[0]:
            return True
        for j, cell in enumerate(line.cells):
            pieces = re.split("[, ]+", cell)
            if not is_number(cell) and len(pieces) > 1 and all(map(is_number, pieces)):
                could_list_pools = line.cells[1:] and ("," in cell or j == len(line.cells) - 1)
                if not (could_list_pools and all(re.fullmatch(r"[1-9]\d*", p) for p in pieces)):
                    return True
        return False

    return 2 * sum(map(is_stuck, lines)) > len(lines)


def _with_whole_names(lines: list[Line]) -> list[Line]:
    """Join again the names that spaces split: "Ann Lee:", or "pool 1" if most start with "pool"."""
    word, count = Counter(line.cells[0] for line in lines).most_common(1)[0]
    is_prefix = is_text(word) and count > max(1, len(lines) // 2)

    def joined(line: Line) -> Line:
        number, cells, width = line
        is_numbered = is_prefix and cells[0] == word and "".join(cells[1:2])[:1].isdecimal()
        last = next((j for j, cell in enumerate(cells[:5]) if cell[-1:] == ":"), int(is_numbered))
        return Line(number, [" ".join(cells[: last + 1]), *cells[last + 1 :]], width - last)

    return list(map(joined, lines))
