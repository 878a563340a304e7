"""A stored grammar, applied to new sentences."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from distcat.arrays import Array
from distcat.categories.tagger import Tagger
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.conllu import Conllu
from distcat.io.passes import readings_of, workers_for
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_sources
from distcat.io.streams import token_arrays
from distcat.parsing.model.grammar import LONGEST_SENTENCE, Grammar
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.trees import NO_HEAD, bracketed, with_heads, with_punctuation
from distcat.parsing.reading import NO_TAG, TOO_LONG, Tagged, TagReader
from distcat.parsing.settings import GroupSettings, ParsingSettings
from distcat.progress import warn
from distcat.settings import check_choice, load_settings
from distcat.store.run import Version
from distcat.store.tables import read_arrays
from distcat.text.sentences import Sentences, as_lines, grouped

GRAMMAR = "grammar.parquet"
CATEGORIES = "categories"  # the folder for the copy of a tagger
FORMATS = ("conllu", "brackets")


class Parser:
    """Gives each sentence one projective tree. Heads count from 1, and the root's is 0."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.grammar = Grammar.from_arrays(read_arrays(version.verified(GRAMMAR)))
        self._learnt_with = version.manifest.settings
        self._groups = GroupSettings(**self._learnt_with["groups"])

    @cached_property
    def reader(self) -> TagReader:
        tagger = None
        if f"{CATEGORIES}/{Tagger.FILES[0]}" in self.version.manifest.files:
            tagger = Tagger(self.version, prefix=f"{CATEGORIES}/").preload()
        return TagReader(self._learnt_with["column"], tagger, self._learnt_with["text"]["tokenizer"])

    def parse(self, words: Sequence[str], tags: Sequence[str] | None = None) -> list[int]:
        """The head of each token of one sentence. A parser that learnt from induced categories takes no tags."""
        return self.parse_sentences([words], None if tags is None else [tags])[0]

    def parse_sentences(
        self, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> list[list[int]]:
        if (tags is None) == (self.reader.tagger is None):
            raise UserError("this parser " + ("needs a tag for each word" if tags is None else "finds its own tags"))
        words = _sentences_of(sentences)
        if words.lengths.max(initial=0) > LONGEST_SENTENCE:
            raise UserError(TOO_LONG)
        block = self.reader.tagged(words) if tags is None else Tagged(words, _sentences_of(tags))
        if not np.array_equal(words.offsets, block.tags.offsets):
            raise UserError("each sentence needs as many tags as it has words")
        return grouped(self.heads(block)[0], words.offsets).to_pylist()

    def heads(self, block: Tagged, decode: str | None = None) -> tuple[Array, Array]:
        """Each token's head, and whether it is punctuation. A sentence over the limit gets NO_HEAD."""
        fits = np.repeat(block.words.lengths <= LONGEST_SENTENCE, block.words.lengths)
        is_mark, tags = is_punctuation(block.words, block.tags, self._groups), block.tags.keep_tokens(fits)
        by_posterior = (decode or self._learnt_with["decode"]) == "posterior"
        of_words = self.grammar.heads(tags.keep_tokens(~is_mark[fits]), by_posterior)
        heads = np.full(len(fits), NO_HEAD)
        heads[fits] = with_punctuation(of_words, is_mark[fits], tags.offsets)
        return heads, is_mark

    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike],
        format: str = "conllu",
        settings: Mapping[str, Any] | None = None,
        workers: int | None = None,
    ) -> Iterator[bytes]:
        """UTF-8 output, a block at a time. `settings` may change `decode`, `text.tokenizer` and those under `input`."""
        stored = {"decode": self._learnt_with["decode"], "text.tokenizer": self.reader.tokenizer}
        chosen = load_settings(ParsingSettings, None, stored | dict(settings or {}))
        sources = find_sources(paths, chosen.input)
        return self.parse_sources(self.reader.check(sources, chosen.input), format, chosen, workers)

    def parse_sources(
        self, sources: list[Source], format: str, settings: ParsingSettings, workers: int | None
    ) -> Iterator[bytes]:
        check_choice("--format", format, FORMATS)
        reader = replace(self.reader, tokenizer=settings.text.tokenizer)

        def blocks() -> Iterator[Tagged]:
            for reading in readings_of(sources, settings.input):
                yield from self.checked(reader.read(reading), reading.piece.source)

        def render(block: Tagged) -> bytes:
            heads, is_mark = self.heads(block, settings.decode)
            if format == "brackets":
                return as_lines(bracketed(block.words, heads))
            if block.conllu:
                return with_heads(block.conllu, heads, is_mark, {})
            return with_heads(Conllu.from_sentences(block.words), heads, is_mark, {"xpos": block.tags.tokens()})

        return LocalEngine(workers_for(sources, workers)).map(render, blocks())

    def checked(self, blocks: Iterable[Tagged], source: Source) -> Iterator[Tagged]:
        """Trees over no tags, or over another tag set, would look like any others."""
        known, has_warned = set(self.grammar.inventory.tags), False
        for block in blocks:
            bare = block.tags.keep_tokens(~is_punctuation(block.words, block.tags, self._groups))
            if bare.compacted().words.to_pylist() == [NO_TAG] and bare.lengths.max() > 1:
                raise self.reader.no_tags(source.label)
            is_known = np.array([tag in known for tag in bare.words.to_pylist()], bool)[bare.ids]
            if not has_warned and (has_warned := 2 * is_known.sum() < len(is_known)):
                warn(f"Most words of {source.label} have tags that the model never saw. Is it the same tag set?")
            yield block


def _sentences_of(sentences: Iterable[Sequence[str]]) -> Sentences:
    if not (parts := list(token_arrays(sentences))):
        return Sentences.of([])
    return Sentences.from_whole_lists(pa.concat_arrays(parts), "a word or a tag")
