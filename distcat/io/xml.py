"""XML as a stream of small trees. No entity is resolved, and nothing is fetched."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape
from typing import NoReturn
from xml.parsers import expat

from distcat.errors import BadRowError
from distcat.io.decoding import CHUNK, opened
from distcat.io.pieces import Reading

DEEPEST = 100  # elements inside each other
LONGEST_ELEMENT = 16 << 20  # bytes, of one that is held as a tree
PROLOG = r"\s*(?:<[?!][^>]*>\s*)*"  # what may come before the root element, as a pattern
_UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    start: int  # the byte at which its start tag begins
    parent: "Element | None"
    end: int = 0  # the byte at which its end tag begins or, if it has none, at which it ends
    content: "list[Element | str]" = field(default_factory=list)

    def children(self, tag: str) -> "list[Element]":
        return [child for child in self.content if isinstance(child, Element) and child.tag == tag]

    def text(self, instead: Mapping[str, str] | None = None) -> str:
        """All that is in it. `instead` has what stands for the elements with some tags."""
        if instead and self.tag in instead:
            return instead[self.tag]
        return "".join(part if isinstance(part, str) else part.text(instead) for part in self.content)


class Document:
    """With `is_copied`, it keeps the bytes that it has read until `spliced` gives them out."""

    def __init__(self, reading: Reading, root: str, is_copied: bool = False) -> None:
        self._reading, self._root, self._is_copied = reading, root, is_copied
        self._bytes, self._given, self._encoding = bytearray(), 0, "utf-8"
        self._line_break = "\n"
        self.root: Element | None = None

    def elements(self, is_wanted: Callable[[Element], bool]) -> Iterator[list[Element]]:
        """The wanted ones with all their content, a batch at a time. Those above them keep none."""
        parser, reading = expat.ParserCreate(), self._reading
        parser.buffer_text = True
        path: list[Element] = []
        batch: list[Element] = []
        wanted: Element | None = None

        def refuse(problem: str) -> NoReturn:
            raise BadRowError(reading.piece.source.label, parser.CurrentLineNumber, problem)

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal wanted
            parent = path[-1] if path else None
            path.append(element := Element(tag, attributes, parser.CurrentLineNumber, parser.CurrentByteIndex, parent))
            if len(path) > DEEPEST:
                refuse(f"elements are nested more than {DEEPEST} deep, which is the limit")
            if parent is None:
                self.root = element if tag == self._root else refuse(f"expected <{self._root}>, not <{tag[:40]}>")
            elif wanted:
                parent.content.append(element)
            elif is_wanted(element):
                wanted = element

        def end(tag: str) -> None:
            nonlocal wanted
            (element := path.pop()).end = parser.CurrentByteIndex
            if element is wanted:
                batch.append(element)
                wanted = None

        def characters(text: str) -> None:
            if wanted:
                path[-1].content.append(text)

        def doctype(name: str, system: str | None, public: str | None, has_declarations: object) -> None:
            if has_declarations:
                refuse("its DOCTYPE has declarations, such as entities, and none is ever resolved; remove them")

        def declaration(version: str, encoding: str | None, standalone: int) -> None:
            if encoding and self._encoding == "utf-8" and encoding.lower() != "utf-8":
                self._encoding = "ascii"  # all the others that expat reads share it

        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
        parser.StartDoctypeDeclHandler, parser.XmlDeclHandler = doctype, declaration
        parser.SkippedEntityHandler = lambda name, _: refuse(f"&{name[:40]}; is an entity, and none is ever resolved")
        with opened(reading) as read:
            size = 0
            while True:
                data = read(CHUNK // 4)
                if not size:
                    self._note_style(data)
                size += len(data)
                self._bytes += data if self._is_copied else b""
                try:
                    parser.Parse(data, not data)
                except expat.ExpatError as error:
                    refuse(f"not well-formed XML ({str(error).partition(': line')[0]})")
                except (ValueError, LookupError) as error:
                    refuse(f"its declared encoding cannot be read ({error}); save it as UTF-8")
                if size - (wanted.start if wanted else parser.CurrentByteIndex) > LONGEST_ELEMENT:
                    refuse(f"an element is longer than the limit of {LONGEST_ELEMENT:,} bytes")
                reading.lines = parser.CurrentLineNumber
                if batch:
                    yield batch
                    batch = []
                if not data:
                    return

    def _note_style(self, opening: bytes) -> None:
        for encoding in ("utf-16-le", "utf-16-be"):
            if opening.startswith(("\ufeff".encode(encoding), "<".encode(encoding))):
                self._encoding = encoding
        self._line_break = "\r\n" if "\r\n".encode(self._encoding) in opening else "\n"

    def spliced(self, edits: Iterable[tuple[int, int, str]], is_last: bool = False) -> bytes:
        """The file through the last edit, or its end. An edit has the range of bytes that its markup replaces."""
        parts, done = list[bytes | bytearray](), 0
        for start, end, inserted in sorted(edits, key=lambda edit: edit[0]):
            new = inserted.replace("\n", self._line_break).encode(self._encoding, "xmlcharrefreplace")
            parts += self._bytes[done : start - self._given], new
            done = end - self._given
        if is_last:
            parts.append(self._bytes[done:])
            done = len(self._bytes)
        del self._bytes[:done]
        self._given += done
        return b"".join(parts)


def start_tag(tag: str, /, **attributes: str) -> str:
    return "".join([f"<{tag}", *(f' {name}="{escape(value)}"' for name, value in attributes.items()), ">"])


def markup(tag: str, text: str, /, **attributes: str) -> str:
    """An element whose text stays text."""
    opening = start_tag(tag, **attributes)
    return f"{opening}{escape(_UNWRITABLE.sub('_', text), quote=False)}</{tag}>" if text else f"{opening[:-1]}/>"
