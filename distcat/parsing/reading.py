"""Sentences with a tag for each token, from a column or from an induced tagger."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints
from distcat.categories.decoder import FILES, Decoder
from distcat.categories.tagger import Tagger
from distcat.errors import BadRowError, UserError
from distcat.io.archives import parts
from distcat.io.blocks import Block, Records
from distcat.io.conllu import Conllu
from distcat.io.formats import formats, has_columns
from distcat.io.pieces import Reading
from distcat.io.readers import checked_block, read_blocks, read_conllu, read_records
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.io.streams import batched, token_array, token_tables
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.training import BARE
from distcat.parsing.settings import GroupSettings
from distcat.store.location import Location
from distcat.text.sentences import STRING, Sentences, grouped, split_on_spaces, text
from distcat.text.settings import TextSettings, Tokenizer
from distcat.text.shards import Columns

NO_TAG = "_"
TOO_LONG = f"a sentence is longer than the limit of {LONGEST_SENTENCE:,} tokens"
UNEVEN = "each sentence needs as many tags as it has words"


def words_and_tags(sentences: Sequence[object]) -> list[pa.Array]:
    def is_tagged(sentence: object) -> bool:
        return isinstance(sentence, list | tuple) and all(isinstance(t, list | tuple) and len(t) == 2 for t in sentence)

    if not all(map(is_tagged, sentences)):
        raise UserError("without --categories, a sentence must be a list of (word, tag)")
    pairs = cast(list[Sequence[Sequence[object]]], sentences)
    return [token_array([[pair[side] for pair in sentence] for sentence in pairs]) for side in (0, 1)]


def tags_in(conllu: Conllu, column: str) -> Sentences:
    cells = conllu.column(column)
    return Sentences.from_lists(grouped(pc.if_else(pc.equal(cells, text("")), text(NO_TAG), cells), conllu.offsets))


def as_conllu(sources: list[Source], settings: InputSettings, need: str) -> list[Source]:
    """For a job that can use no other format. A pipe has no name to tell its format by."""
    fitting = {name for name, format in formats().items() if format.read_conllu or format.read_members}
    for source in sources:
        if source.format not in fitting and not (source.is_pipe and settings.format == "auto"):
            remedy = "if the file is CoNLL-U, add --input-format conllu"
            raise UserError(f"{source.label} is read as {source.format}, but {need}; {remedy}")
    return [source if source.format in fitting else replace(source, format="conllu") for source in sources]


@dataclass(frozen=True)
class Tagged:
    words: Sentences
    tags: Sentences
    conllu: Conllu | None = None
    texts: pa.Array | None = None  # the rows as they were written
    source: Block | None = None  # of text that a tagger has tagged


def _within_limit(block: Tagged, lines: Ints, reading: Reading) -> Tagged:
    for line in lines[block.words.lengths > LONGEST_SENTENCE]:
        reading.reject(line, f"{TOO_LONG}; --skip-bad-rows leaves it unparsed")
    return block


@dataclass(frozen=True)
class TagReader:
    column: str
    tagger: Decoder | None  # gives the tags in place of the column
    tokenizer: Tokenizer
    taught: Tagger | None = None  # the same tagger with a person's answers, if they change its tags or categories

    @classmethod
    def with_answers(cls, column: str, tagger: Tagger, tokenizer: Tokenizer) -> "TagReader":
        # Without the user's templates, which the parser would not have when it is applied.
        plain = Tagger(tagger.version).with_answers(overlay := tagger.overlay)
        return cls(column, plain.decoder, tokenizer, plain if overlay.has_tags or overlay.grouping.regroups else None)

    @property
    def reads_taught_tags(self) -> bool:
        return bool(self.taught and self.taught.overlay.has_tags)

    @property
    def checksums(self) -> list[str]:
        """Of the tagger's files."""
        own = sorted(self.tagger.version.manifest.files[name] for name in FILES) if self.tagger else []
        return own + ([self.taught.overlay.identity] if self.taught else [])

    def columns(self, settings: InputSettings) -> list[str | None]:
        return [settings.column] if self.tagger else [settings.column, self.column]

    def as_tables(self, sentences: Iterable[Sequence[object]]) -> Iterator[pa.Table]:
        if self.tagger:
            return token_tables(sentences)
        return (pa.table(words_and_tags(batch), ["tokens", self.column]) for batch in batched(sentences))

    def check(self, sources: list[Source], settings: InputSettings) -> list[Source]:
        need = "only a grammar learnt with --categories can do without tags, in CoNLL-U or a table"
        return [s if self.tagger or has_columns(s.format) else as_conllu([s], settings, need)[0] for s in sources]

    def tagged(self, words: Sentences, conllu: Conllu | None = None) -> Tagged:
        if self.tagger is None:
            assert conllu is not None
            return Tagged(words, tags_in(conllu, self.column), conllu)
        if self.taught and self.reads_taught_tags:
            tags = grouped(self.taught.universal_tags(words)[0], words.offsets)
            return Tagged(words, Sentences.from_lists(tags), conllu)
        tagger = self.taught or self.tagger
        names = pa.array(np.arange(tagger.classes)).cast(STRING)
        return Tagged(words, Sentences(names, tagger.categories(words), words.offsets), conllu)

    def read(self, reading: Reading) -> Iterator[Tagged]:
        """A sentence over the limit is a bad row. If those are to be skipped, it is still here."""
        return (block for part in parts(reading) for block in self._blocks(part))

    def _blocks(self, reading: Reading) -> Iterator[Tagged]:
        if formats()[reading.piece.source.format].read_conllu:
            for conllu in read_conllu(reading):
                yield _within_limit(self.tagged(conllu.sentences(), conllu), conllu.sentence_lines, reading)
        elif self.tagger:
            for block in read_blocks(reading, self._splitting(self.tagger)):
                yield _within_limit(
                    replace(self.tagged(block.sentences), texts=block.texts, source=block), block.lines, reading
                )
        else:
            for records in read_records(reading, self.columns(reading.settings)):
                yield self.of_records(records, reading)[0]

    def of_records(self, records: Records, reading: Reading) -> tuple[Tagged, Ints]:
        """With each record's first sentence."""
        if self.tagger:
            block = checked_block(records, reading, self._splitting(self.tagger))
            tagged, lines, firsts = self.tagged(block.sentences), block.lines, block.firsts
        else:
            words, tags = (split_on_spaces(c) if c.type == STRING else Sentences.from_lists(c) for c in records.texts)
            if len(uneven := records.lines[words.lengths != tags.lengths]):
                raise BadRowError(reading.piece.source.label, int(uneven[0]), UNEVEN, "row")
            tagged, lines, firsts = Tagged(words, tags), records.lines, np.arange(len(words))
        assert firsts is not None
        return _within_limit(replace(tagged, texts=records.texts[0]), lines, reading), firsts

    def _splitting(self, tagger: Decoder) -> TextSettings:
        return tagger.text.model_copy(update={} if self.tokenizer == "auto" else {"tokenizer": self.tokenizer})

    def no_tags(self, label: str) -> UserError:
        other = "xpos" if self.column == "upos" else "upos"
        return UserError(f"{label} has no {self.column.upper()} tags; learn with --set column={other} or --categories")


@dataclass(frozen=True)
class TagShards:
    """Shards hold tags alone, so nothing else of the input can reach the model."""

    is_ordered: ClassVar[bool] = False
    reader: TagReader
    groups: GroupSettings
    max_words: int

    @property
    def identity(self) -> object:
        return "tags", self.reader.checksums or self.reader.column, self.reader.tokenizer, self.groups, self.max_words

    def read(self, reading: Reading) -> Iterator[Columns]:
        for block in self.reader.read(reading):
            bare = block.tags.keep_tokens(~is_punctuation(block.words, block.tags, self.groups))
            yield {"tags": block.tags, BARE: bare}

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        def counted(names: pa.Array, ids: Ints) -> dict[str, int]:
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
