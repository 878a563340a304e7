"""Small two-column tables that users write by hand or save from a spreadsheet: seeds, dictionaries, symbol classes."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from distcat.errors import UserError
from distcat.io.decoding import Chunk, whole_lines
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.progress import notice

_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_HEADER = re.compile(
    r"(?i)(word|form|token|symbol|source( word)?)\t(category([ _]name)?|name|tag|u?pos|class|label|target( word)?)"
)


def read_pairs(path: PathLike, settings: InputSettings, what: str) -> list[tuple[str, str]]:
    """The rows, in NFC. `what` describes one, as in "word, tab, category name". No line is a comment."""
    plain = InputSettings(format="text", encoding=settings.encoding)
    pairs, advice = [], f"save it as {settings.encoding}, the corpus's encoding"
    for source in find_sources([path], plain):
        reading = Reading(Piece(source), plain, encoding_advice=advice)
        pairs += [(first, second) for _, first, second in numbered_pairs(whole_lines(reading), reading, what)]
    if not pairs:
        raise UserError(f"{path} is empty; each line should be {what}")
    return pairs


def numbered_pairs(chunks: Iterable[Chunk], reading: Reading, what: str) -> Iterator[tuple[int, str, str]]:
    """The same, each after its line's number."""
    step, label = 1, reading.piece.source.label
    for chunk in chunks:
        for number, line in enumerate(unicodedata.normalize("NFC", chunk.text).split("\n"), chunk.first_line):
            cells = [_unquoted(cell.strip()) for cell in line.split("\t") if cell.strip()][::step]
            if number == 1 and _HEADER.fullmatch("\t".join(cells)):
                notice(f"{label}: taking line 1 as a header.")
            elif number == 1 and _HEADER.fullmatch("\t".join(reversed(cells))):
                notice(f"{label}: taking line 1 as a header, which swaps the columns.")
                step = -1
            elif len(cells) == 2:
                yield number, cells[0], cells[1]
            elif cells:
                reading.reject(number, f"expected {what}; found {len(cells)} tab-separated column(s)")


def _unquoted(cell: str) -> str:
    """Spreadsheets quote a cell that holds a quotation mark, and some quote every cell."""
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell
