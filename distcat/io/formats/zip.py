"""A zip archive, whose files are read in the order of their names."""

import stat
import zipfile
from collections.abc import Callable, Iterator
from typing import IO

from distcat.errors import UserError
from distcat.io.decoding import seekable
from distcat.io.pieces import Reading

EXTENSIONS = ("zip",)  # its signature is also that of word processors' files
_ENCRYPTED = 0b1000001  # among a member's flags


def read_members(reading: Reading, is_wanted: Callable[[str, int], bool]) -> Iterator[tuple[str, IO[bytes]]]:
    source = reading.piece.source
    with seekable(reading) as content, zipfile.ZipFile(content) as archive:
        files = (one for one in archive.infolist() if not one.is_dir() and not stat.S_ISLNK(one.external_attr >> 16))
        wanted = [member for member in files if is_wanted(member.filename, member.file_size)]
        for member in sorted(wanted, key=lambda member: member.filename):
            # Of the other methods, zipfile would unpack any amount at once.
            if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                problem = f"{member.filename!r} is encrypted, or packed by another method than deflate"
                raise UserError(f"{source.label}: {problem}; unpack the archive, and name its files")
            with archive.open(member) as file:
                yield member.filename, file
    source.check_unchanged()
