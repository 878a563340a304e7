"""What `parse` prints: files of sentences to their trees, a block at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.categories.tagging.unseen import warn_if_prose
from distcat.categories.universal.tags import likeliest
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.readers import readings_of, workers_for
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.parsing.brackets import bracketed
from distcat.parsing.conllu import as_conllu
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.trees import Trees
from distcat.parsing.outlines import outlined
from distcat.parsing.reading import NO_TAG, Passage, TagReader
from distcat.parsing.tagged import Tagged
from distcat.progress import warn
from distcat.settings import check_choice
from distcat.text.sentences import SPACE, STRING, as_lines, joined, text

FORMATS = ("conllu", "tree", "brackets", "chunks")


class Parsing(NamedTuple):
    """What printing needs of a parser."""

    reader: TagReader
    known_tags: Collection[str]
    trees: Callable[[Tagged], Trees]
    chunks: Callable[[Tagged], pa.Array]


def check_format(format: str, labels: bool) -> None:
    check_choice("--format", format, FORMATS)
    if labels and format != "brackets":
        raise UserError("--labels names the phrases of --format brackets")


def printed(
    parsing: Parsing, sources: list[Source], settings: InputSettings, format: str, labels: bool, workers: int | None
) -> Iterator[bytes]:
    reader, known_tags, parse, chunks = parsing
    sources = reader.check(sources, settings)
    check_format(format, labels)
    if format == "chunks" and reader.numbered:
        raise UserError("this parser of release 0.2 knows no universal tags, which chunks need; learn a new one")

    def passages() -> Iterator[tuple[Passage, int]]:
        """With the number of sentences before."""
        before = 0
        for reading in readings_of(sources, settings):
            for passage in checked(reader, known_tags, reader.read(reading), reading.piece.source):
                if not before and passage.source and reader.splits_as:
                    warn_if_prose(reader.splits_as, passage.words)
                yield passage, before
                before += len(passage.words)

    def render(numbered: tuple[Passage, int]) -> bytes:
        passage, before = numbered
        tagged = reader.tagged(passage.words, passage.tags)
        if format == "tree":
            return outlined(tagged.words, parse(tagged))
        if format == "brackets":
            return as_lines(bracketed(tagged, parse(tagged), labels))
        if format == "chunks":
            return _as_columns(tagged, chunks(tagged))
        return as_conllu(reader, passage, tagged, parse(tagged), before)

    return LocalEngine(workers_for(sources, workers)).map(render, passages())


def _as_columns(tagged: Tagged, chunks: pa.Array) -> bytes:
    """A token on each line, and a blank line after each sentence."""
    forms = pc.replace_substring_regex(tagged.words.words, SPACE, "_").take(tagged.words.ids)
    rows = pc.binary_join_element_wise(forms, likeliest(tagged.universal)[0].cast(STRING), chunks, text("\t"))
    sentences = joined(rows, np.unique(tagged.words.offsets), "\n")
    return as_lines(pc.binary_join_element_wise(sentences, text(""), text("\n")))


def checked(
    reader: TagReader, known: Collection[str], passages: Iterable[Passage], source: Source
) -> Iterator[Passage]:
    """Trees over no tags, or over another tag set, would look like any others."""
    has_warned = False
    for passage in passages:
        counts = unknown_tags(reader, known, passage, source)
        has_warned = has_warned or warn_of_unknown_tags(*counts, source.label)
        yield passage


def unknown_tags(reader: TagReader, known: Collection[str], passage: Passage, source: Source) -> tuple[int, int]:
    """How many words were given one, and how many were given any."""
    if passage.tags is None:
        return 0, 0
    bare = passage.tags.keep_tokens(~is_punctuation(passage.words, passage.tags, reader.groups))
    if bare.compacted().words.to_pylist() == [NO_TAG] and bare.lengths.max() > 1:
        raise reader.no_tags(source.label)
    return int(np.array([tag not in known for tag in bare.words.to_pylist()], bool)[bare.ids].sum()), len(bare.ids)


def warn_of_unknown_tags(unknown: int, words: int, label: str) -> bool:
    if is_most := 2 * unknown > words:
        warn(f"Most words of {label} have tags that the model never saw. Is it the same tag set?")
    return is_most
