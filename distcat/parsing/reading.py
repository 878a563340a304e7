"""Sentences with a tag for each token, from a CoNLL-U column or from an induced tagger."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array
from distcat.categories.tagger import Tagger
from distcat.errors import UserError
from distcat.io.conllu import Conllu, read_conllu
from distcat.io.pieces import Reading
from distcat.io.readers import read_blocks
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.training import BARE
from distcat.parsing.settings import GroupSettings
from distcat.store.location import Location
from distcat.text.sentences import STRING, Sentences, grouped, text
from distcat.text.settings import Tokenizer
from distcat.text.shards import Columns

NO_TAG = "_"
TOO_LONG = f"a sentence is longer than the limit of {LONGEST_SENTENCE:,} tokens"


def tags_in(conllu: Conllu, column: str) -> Sentences:
    cells = conllu.column(column)
    return Sentences.from_lists(grouped(pc.if_else(pc.equal(cells, text("")), text(NO_TAG), cells), conllu.offsets))


def as_conllu(sources: list[Source], settings: InputSettings, need: str) -> list[Source]:
    """For a job that can use no other format. A pipe has no name to tell its format by."""
    for source in sources:
        if source.format != "conllu" and not (source.is_pipe and settings.format == "auto"):
            remedy = "if the file is CoNLL-U, add --input-format conllu"
            raise UserError(f"{source.label} is read as {source.format}, but {need}; {remedy}")
    return [replace(source, format="conllu") for source in sources]


@dataclass(frozen=True)
class Tagged:
    words: Sentences
    tags: Sentences
    conllu: Conllu | None = None


@dataclass(frozen=True)
class TagReader:
    column: str
    tagger: Tagger | None  # gives the tags in place of the column
    tokenizer: Tokenizer

    def check(self, sources: list[Source], settings: InputSettings) -> list[Source]:
        need = "only a grammar learnt with --categories RUN can do without CoNLL-U tags"
        return sources if self.tagger else as_conllu(sources, settings, need)

    def tagged(self, words: Sentences, conllu: Conllu | None = None) -> Tagged:
        if self.tagger is None:
            assert conllu is not None
            return Tagged(words, tags_in(conllu, self.column), conllu)
        names = pa.array(np.arange(self.tagger.classes)).cast(STRING)
        return Tagged(words, Sentences(names, self.tagger.categories(words), words.offsets), conllu)

    def read(self, reading: Reading) -> Iterator[Tagged]:
        """A sentence over the limit is a bad row. If those are to be skipped, it is still here."""
        for words, lines, conllu in self._blocks(reading):
            for line in lines[words.lengths > LONGEST_SENTENCE]:
                reading.reject(line, f"{TOO_LONG}; --skip-bad-rows leaves it unparsed")
            yield self.tagged(words, conllu)

    def _blocks(self, reading: Reading) -> Iterator[tuple[Sentences, Array, Conllu | None]]:
        if self.tagger is None or reading.piece.source.format == "conllu":
            return ((c.sentences(), c.sentence_lines, c) for c in read_conllu(reading))
        settings = self.tagger.text.model_copy(update={} if self.tokenizer == "auto" else {"tokenizer": self.tokenizer})
        return ((block.sentences, block.lines, None) for block in read_blocks(reading, settings))

    def no_tags(self, label: str) -> UserError:
        other = "xpos" if self.column == "upos" else "upos"
        return UserError(f"{label} has no {self.column.upper()} tags; learn with --column {other} or --categories RUN")


@dataclass(frozen=True)
class TagShards:
    """Shards hold tags alone, so nothing else of the input can reach the model."""

    is_ordered: ClassVar[bool] = False
    reader: TagReader
    groups: GroupSettings
    max_words: int

    @property
    def identity(self) -> Any:
        tagger = self.reader.tagger
        origin = [tagger.version.manifest.files[name] for name in Tagger.FILES] if tagger else self.reader.column
        return "tags", origin, self.reader.tokenizer, self.groups, self.max_words

    def read(self, reading: Reading) -> Iterator[Columns]:
        for block in self.reader.read(reading):
            bare = block.tags.keep_tokens(~is_punctuation(block.words, block.tags, self.groups))
            yield {"tags": block.tags, BARE: bare}

    def summarise(self, columns: Columns, shard: Location) -> dict[str, Any]:
        def counted(names: pa.Array, ids: Array) -> dict[str, int]:
            found, counts = np.unique(ids, return_counts=True)
            return dict(zip(names.take(found).to_pylist(), counts.tolist(), strict=True))

        tags, bare = columns["tags"], columns[BARE]
        short = bare.take(np.flatnonzero((bare.lengths > 0) & (bare.lengths <= self.max_words)))
        return {
            "all": counted(tags.words, tags.ids),
            "short": counted(short.words, short.ids),
            "first": counted(short.words, short.ids[short.offsets[:-1]]),
            "last": counted(short.words, short.ids[short.offsets[1:] - 1]),
        }
