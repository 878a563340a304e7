"""A zip archive, whose files are read in the order of their names."""

import stat
import zipfile
from collections.abc import Callable, Iterator
from typing import IO

from distcat.errors import UserError
from distcat.io.decoding import seekable
from distcat.io.pieces import Reading

EXTENSIONS = ("zip",)  # its signature is also that of word processors' files


def read_members(reading: Reading, is_wanted: Callable[[str, int], bool]) -> Iterator[tuple[str, IO[bytes]]]:
    source = reading.piece.source
    with seekable(reading) as content, zipfile.ZipFile(content) as archive:
        files = (one for one in archive.infolist() if not one.is_dir() and not stat.S_ISLNK(one.external_attr >> 16))
        wanted = [member for member in files if is_wanted(member.filename, member.file_size)]
        for member in sorted(wanted, key=lambda member: member.filename):
            try:
                file = archive.open(member)
            except RuntimeError as error:
                reason = "it is encrypted" if member.flag_bits & 1 else error
                raise UserError(f"{source.label}/{member.filename} cannot be read: {reason}") from None
            with file:
                yield member.filename, file
    source.check_unchanged()
