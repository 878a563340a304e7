"""What `parse` prints: files of sentences to their trees, a block at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.categories.universal.tags import TAGS, likeliest
from distcat.engines.local import LocalEngine
from distcat.io.conllu import Conllu
from distcat.io.readers import readings_of, workers_for
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.parsing.brackets import bracketed
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.trees import NO_HEAD, Trees
from distcat.parsing.reading import NO_TAG, Passage, TagReader
from distcat.parsing.tagged import Tagged
from distcat.progress import warn
from distcat.settings import check_choice
from distcat.text.sentences import STRING, as_lines, text

FORMATS = ("conllu", "brackets")


def printed(
    reader: TagReader,
    parse: Callable[[Tagged], Trees],
    known_tags: Collection[str],
    sources: list[Source],
    settings: InputSettings,
    format: str,
    workers: int | None,
) -> Iterator[bytes]:
    sources = reader.check(sources, settings)
    check_choice("--format", format, FORMATS)

    def passages() -> Iterator[tuple[Passage, int]]:
        """With the number of sentences before."""
        before = 0
        for reading in readings_of(sources, settings):
            for passage in checked(reader, known_tags, reader.read(reading), reading.piece.source):
                yield passage, before
                before += len(passage.words)

    def render(numbered: tuple[Passage, int]) -> bytes:
        passage, before = numbered
        trees = parse(tagged := reader.tagged(passage.words, passage.tags))
        if format == "brackets":
            return as_lines(bracketed(passage.words, trees.heads))
        return _as_conllu(reader, passage, tagged, trees, before)

    return LocalEngine(workers_for(sources, workers)).map(render, passages())


def _as_conllu(reader: TagReader, passage: Passage, tagged: Tagged, trees: Trees, before: int) -> bytes:
    """The old relations go, and so does the enhanced graph, on empty nodes too."""
    heads = pa.array(trees.heads, mask=trees.heads == NO_HEAD).cast(STRING).fill_null("_")
    cells = {"head": heads, "deprel": trees.relations, "deps": pa.repeat(text("_"), len(heads))}
    tags = {"upos": likeliest(tagged.universal)[0]}
    if reader.tagger and reader.tagger.overlay.changes_tags and not {*reader.tagger.overlay.said.tags} <= {*TAGS}:
        tags["xpos"] = reader.tagger.universal_tags(passage.words)[0]  # a person's own
    if conllu := passage.conllu:
        for name, found in tags.items():
            given = conllu.column(name)
            cells[name] = pc.if_else(pc.is_in(given, pa.array(["_", ""], STRING)), found.cast(STRING), given)
        lines = pc.replace_substring_regex(conllu.lines, r"^(\d+\.\d+\t(?:[^\t]*\t){7})[^\t]*", r"\1_")
        return replace(conllu, lines=lines).render(cells)
    if tagged.categories is not None:
        cells |= {"xpos": pa.array(tagged.categories)} | tags
    else:
        cells |= tags | {"xpos" if reader.numbered else reader.column: tagged.tags.tokens()}
    unspaced = passage.source.unspaced() if passage.source else np.zeros(len(heads), bool)
    return Conllu.from_sentences(passage.words, unspaced, before).render(cells)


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
