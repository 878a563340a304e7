"""Small two-column tables that users write by hand or save from a spreadsheet: seeds, dictionaries, symbol classes."""

import re
import unicodedata

from distcat.errors import UserError
from distcat.io.decoding import whole_lines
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
        reading, step = Reading(Piece(source), plain, encoding_advice=advice), 1
        for chunk in whole_lines(reading):
            for number, line in enumerate(unicodedata.normalize("NFC", chunk.text).split("\n"), chunk.first_line):
                cells = [_unquoted(cell.strip()) for cell in line.split("\t") if cell.strip()][::step]
                if number == 1 and _HEADER.fullmatch("\t".join(cells)):
                    notice(f"{source.label}: taking line 1 as a header.")
                elif number == 1 and _HEADER.fullmatch("\t".join(reversed(cells))):
                    notice(f"{source.label}: taking line 1 as a header, which swaps the columns.")
                    step = -1
                elif len(cells) == 2:
                    pairs.append((cells[0], cells[1]))
                elif cells:
                    reading.reject(number, f"expected {what}; found {len(cells)} tab-separated column(s)")
    if not pairs:
        raise UserError(f"{path} is empty; each line should be {what}")
    return pairs


def _unquoted(cell: str) -> str:
    """Spreadsheets quote a cell that holds a quotation mark, and some quote every cell."""
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell
