"""The files that one path names: a file, a folder or a glob."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from wcmatch import glob

from distcat.errors import UserError
from distcat.store.location import RESERVED, UNUSABLE, Entry, Location

_WILDCARD = re.compile(r"[*?\[]")
_GLOB = glob.GLOBSTAR | glob.DOTGLOB | glob.FOLLOW | glob.FORCEUNIX
_LITTER = re.compile(
    r"(?is)desktop\.ini|thumbs\.db|icon\r|~\$.*|.*~|\.ds_store|\._.*|\..*\.(crc|sw.)|.*\.(pfsx|eaf\.\d{3})"
    r"|_success|_(common_)?metadata|_(started|committed)_.*|_distcat\.json"
)
UNDERSCORED = "with a name or folder that starts with _"


@dataclass
class Listing:
    root: Location  # the files' names are their paths below it
    files: list[Location]
    kind: str  # file, folder or glob
    _listed: dict[Location, Entry] = field(default_factory=dict)  # all that an object store has below the root
    _names: dict[Location, set[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for path in self._listed:
            while path != self.root:
                self._names.setdefault(path.parent, set()).add(path.name)
                path = path.parent

    def entry(self, file: Location) -> Entry:
        if found := self._listed.get(file) or (None if UNUSABLE.search(file.url) else file.stat()):
            return found
        problem = "it is missing, or a link to nothing"
        if UNUSABLE.search(file.url):
            problem = "its path is not UTF-8, or has a control character; rename it"
        elif RESERVED.search(file.name):
            problem = "its name ends in # and a number; give it an extension such as .txt"
        elif file.is_local and Path(file.url).exists():
            problem = "it is no regular file, or is closed to this user"
        raise UserError(f"{file} cannot be read: {problem}")

    def names_in(self, folder: Location) -> set[str]:
        """Empty for a folder that is missing, or that lies above the root and may not be listed."""
        if folder not in self._names and not (self._listed and self.root.holds(folder)):
            self._names[folder] = set()
            with suppress(OSError, UserError):
                children = Path(folder.url).iterdir() if folder.is_local else folder.children()
                self._names[folder] = {child.name for child in children}
        return self._names.get(folder, set())


def why_left_out(name: str) -> str | None:
    """Why a corpus leaves out a file with this path below its folder, if it does."""
    parts = name.split("/")
    if _LITTER.fullmatch(parts[-1]):
        return "of the kind that editors, desktops and Spark leave behind"
    if any(part[0] == "." for part in parts):
        return "with a name or folder that starts with a dot"
    return UNDERSCORED if any(part[0] == "_" and "=" not in part for part in parts) else None


def real_path(path: Location) -> Location:
    return Location(os.path.realpath(path.url)) if path.is_local else path


def list_path(path: Location) -> Listing:
    if path.stat() or (path.is_local and os.path.lexists(path.url) and not Path(path.url).is_dir()):
        return Listing(path.parent, [path], "file")
    listing = _folder(path)
    if listing.files or not _WILDCARD.search(path.url):
        return listing
    root = _glob_root(path)
    pattern, listed = path.relative_to(root), {} if root.is_local else _folder(root)._listed
    # Brackets that match nothing as a set of characters may be part of a folder's name.
    for spelt in dict.fromkeys([pattern, pattern.replace("[", "[[]")]):
        if root.is_local:
            matches = sorted(root / name.rstrip("/") for name in glob.glob(spelt, flags=_GLOB, root_dir=root.url))
            files = sorted({file for match in matches for file in _walk(match)})
        else:
            names = (file.relative_to(root) for file in listed)
            files = [root / name for name in glob.globfilter(names, [spelt, f"{spelt}/**"], flags=_GLOB)]
        if files:
            break
    return Listing(root, files, "glob", listed)


def matcher(paths: list[Location]) -> Callable[[Location], bool]:
    """Whether these paths would name a file, if it were there."""
    urls = {place.url for path in paths for place in (path, real_path(path))}
    globs = [url for url in urls if _WILDCARD.search(url) and not os.path.lexists(url)]
    patterns = [*globs, *(f"{url}/**" for url in globs)]

    def matches(file: Location) -> bool:
        is_below = not urls.isdisjoint(accumulate(file.url.split("/"), "{}/{}".format))
        return is_below or glob.globmatch(file.url, patterns, flags=_GLOB, limit=0)

    return matches


def _folder(folder: Location) -> Listing:
    if folder.is_local:
        return Listing(folder, sorted(_walk(folder)) if os.path.lexists(folder.url) else [], "folder")
    listed = {entry.location: entry for entry in folder.files()}
    return Listing(folder, list(listed), "folder", listed)


def _walk(path: Location, above: frozenset[str] = frozenset()) -> Iterator[Location]:
    """Unlike the store's listing, this passes over nothing in silence: what cannot be listed comes as a file."""
    try:
        names, real = [child.name for child in Path(path.url).iterdir()], os.path.realpath(path.url)
    except OSError:
        yield path
        return
    for name in names if real not in above else ():  # a link may lead back up
        yield from _walk(path / name, above | {real})


def _glob_root(pattern: Location) -> Location:
    """The folder above the first wildcard. Brackets in the name of a folder that exists are none."""
    for wildcard in _WILDCARD.finditer(pattern.url):
        folder = Location(pattern.url[: wildcard.end()] + pattern.url[wildcard.end() :].partition("/")[0])
        if wildcard[0] != "[" or not (Path(folder.url).is_dir() if folder.is_local else folder.children()):
            return folder.parent
    return pattern.parent
