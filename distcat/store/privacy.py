"""Keeping copies of a text no more readable than its source. Object stores go by their own policies."""

import os
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from distcat.store.backends import explained
from distcat.store.location import Location

_GROUP, _OTHERS = stat.S_IRWXG, stat.S_IRWXO


def denied(copy: Path, sources: Iterable[Location | None]) -> int:
    """The permission bits that `copy` must lack. None is a source without permissions, such as a pipe."""
    own, shared = copy.stat(), set(copy.resolve().parents)

    @cache
    def barred_by(path: Path) -> int:
        if path in shared:  # it bars the way to the copy just as well
            return 0
        found = path.stat()
        mode = found.st_mode << 2 if stat.S_ISDIR(found.st_mode) else found.st_mode  # to enter a folder is enough
        lets_group = mode & stat.S_IRGRP if found.st_gid == own.st_gid else mode & stat.S_IROTH
        return _GROUP * (not lets_group) | _OTHERS * (not mode & stat.S_IROTH) | barred_by(path.parent)

    bits = 0
    for source in sources:
        if source is not None and source.is_local:
            bits |= barred_by(Path(os.path.realpath(source.url)))
        else:  # a group that may write here shares the job, as a cluster's workers do
            bits |= _OTHERS | _GROUP * (not own.st_mode & stat.S_IWGRP)
    return bits


def restrict(folder: Location, sources: Iterable[Location | None]) -> bool:
    """Make the folder, and close it to whoever may not read every source. Returns whether that shut anyone out."""
    if folder.is_local:
        with explained(folder.url):
            (path := Path(folder.url)).mkdir(parents=True, exist_ok=True)
            if (mode := stat.S_IMODE(path.stat().st_mode)) & (bits := denied(path, sources)):
                path.chmod(mode & ~bits)
                return True
    return False
