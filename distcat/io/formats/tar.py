"""A tar archive, read from its start to its end."""

import re
import tarfile
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import IO, Any, Self

from distcat.io.decoding import CHUNK, opened
from distcat.io.pieces import Reading

EXTENSIONS = ("tar",)
SIGNATURE = re.compile(r"(?s).{150,256}\0ustar[\0 ]")  # at byte 257, after a name that may not be ASCII
_LONGEST_HEADER = 1 << 20  # bytes
_EXTENDED = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, b"X")


class _Header(tarfile.TarInfo):
    """Left to itself, tarfile takes a damaged or missing header for the end, and reads one of any length."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None
        except RecursionError:
            raise tarfile.ReadError("too many extended headers") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.type in _EXTENDED and self.size > _LONGEST_HEADER:
            raise tarfile.ReadError(f"a header is longer than the limit of {_LONGEST_HEADER:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc]


def read_members(reading: Reading, is_wanted: Callable[[str, int], bool]) -> Iterator[tuple[str, IO[bytes]]]:
    with opened(reading) as read:
        stream: Any = SimpleNamespace(read=read)
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_Header, bufsize=1 << 16, encoding="utf-8") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or they would all stay in memory
                if member.isfile() and is_wanted(member.name, member.size) and (file := archive.extractfile(member)):
                    yield member.name, file
            # Reading on also has a compressed file's checksum checked.
            if archive.fileobj and archive.fileobj.read(CHUNK).strip(b"\0"):
                raise tarfile.ReadError("there is more after its end, as when archives are joined")
