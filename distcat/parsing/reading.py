"""Reading sentences, and giving each token a tag: from a column, or from an induced tagger."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, Int32s, Ints
from distcat.categories.answers.log import as_bytes
from distcat.categories.decoder import FILES, Decoder
from distcat.categories.stored import UNIVERSAL
from distcat.categories.tagger import Tagger
from distcat.categories.universal.stored import normalised
from distcat.categories.universal.tags import TAGS
from distcat.errors import BadRowError, UserError
from distcat.io.archives import parts
from distcat.io.blocks import Block, Records
from distcat.io.conllu import Conllu
from distcat.io.formats import formats, has_columns
from distcat.io.pieces import Reading
from distcat.io.readers import checked_block, read_blocks, read_conllu, read_records
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.io.streams import token_array
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.settings import GroupSettings, SplittingSettings
from distcat.parsing.tagged import OF_GROUPS, Tagged, as_universal, likeliest_tags
from distcat.store.location import Location, checksum_of
from distcat.store.run import Version
from distcat.text.sentences import STRING, Sentences, grouped, split_on_spaces, text
from distcat.text.settings import TextSettings
from distcat.text.shards import Columns, read_shard

NO_TAG = "_"
TOO_LONG = f"a sentence is longer than the limit of {LONGEST_SENTENCE:,} tokens"
UNEVEN = "each sentence needs as many tags as it has words"


def words_and_tags(sentences: Sequence[object]) -> list[pa.Array]:
    def is_tagged(sentence: object) -> bool:
        return isinstance(sentence, list | tuple) and all(isinstance(t, list | tuple) and len(t) == 2 for t in sentence)

    if not all(map(is_tagged, sentences)):
        raise UserError("this needs tags, so a sentence must be a list of (word, tag)")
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
class Passage:
    """Sentences as they were read."""

    words: Sentences
    tags: Sentences | None = None  # given
    conllu: Conllu | None = None
    texts: pa.Array | None = None  # the rows as they were written
    source: Block | None = None  # of text that had no tags


def check_lengths(block: Block, reading: Reading) -> None:
    _check_lengths(block.sentences, block.lines, reading)


def _check_lengths(words: Sentences, lines: Ints, reading: Reading) -> None:
    for line in lines[words.lengths > LONGEST_SENTENCE]:
        reading.reject(line, f"{TOO_LONG}; --skip-bad-rows leaves it unparsed")


@dataclass(frozen=True)
class TagReader:
    column: str
    groups: GroupSettings  # those that the user gave
    splitting: SplittingSettings
    tagger: Tagger | None = None  # gives the tags in place of the column, with the answers of one moment
    numbered: Decoder | None = None  # in a parser of release 0.2, whose tags are category numbers

    @property
    def text(self) -> TextSettings | None:
        """How raw text is split. None if the tags must be given."""
        if not (decoder := self.tagger.decoder if self.tagger else self.numbered):
            return None
        own = decoder.splitting if self.splitting.tokenizer == "auto" else decoder.text
        return own.model_copy(update=self.splitting.model_dump(exclude_defaults=True))

    @property
    def splits_as(self) -> Version | None:
        """The tagger's version, if raw text is split as its corpus was."""
        return self.tagger.version if self.tagger and self.splitting.tokenizer == "auto" else None

    @property
    def needs_tags(self) -> bool:
        return not (self.tagger or self.numbered)

    @property
    def checksums(self) -> list[str]:
        """Of the tagger's files and answers."""
        if not self.tagger:
            return []
        files, overlay = self.tagger.version.manifest.files, self.tagger.overlay
        if UNIVERSAL not in files:  # of release 0.2; its answers will count once the tags have been guessed
            return [*(files[name] for name in FILES), checksum_of([as_bytes(overlay.records)])]
        return [*(files[name] for name in (*FILES, UNIVERSAL)), overlay.identity]

    @property
    def identity(self) -> object:
        """All that `of_shard` depends on besides the shard."""
        return self.checksums, self.groups

    def check(self, sources: list[Source], settings: InputSettings) -> list[Source]:
        need = "this needs tags, in CoNLL-U or a table"
        return [
            as_conllu([one], settings, need)[0] if self.needs_tags and not has_columns(one.format) else one
            for one in sources
        ]

    def tagged(self, words: Sentences, tags: Sentences | None = None) -> Tagged:
        """Given `tags` are read only if there is no tagger."""
        if self.tagger:
            categories = self.tagger.categories(words)
            universal = self._grouped(self.tagger, _universal(self.tagger, words), categories)
            tags = likeliest_tags(universal, words.offsets)
            return Tagged(words, tags, universal, is_punctuation(words, tags, self.groups), categories)
        if self.numbered:
            names = pa.array(np.arange(self.numbered.classes)).cast(STRING)
            tags = Sentences(names, self.numbered.categories(words), words.offsets)
        assert tags is not None
        is_mark = is_punctuation(words, tags, self.groups)
        return Tagged(words, tags, as_universal(tags, is_mark, dict(self.groups)), is_mark)

    def _grouped(self, tagger: Tagger, universal: Float32s, categories: Int32s) -> Float32s:
        """The tokens of a category that the user has put in a group take only that group's tags."""
        for group, given in self.groups:
            if chosen := [number for name in given for number in categories_called(tagger, name)]:
                tokens = np.isin(categories, chosen)
                universal[tokens] = normalised((universal[tokens] + 1e-6) * np.isin(TAGS, OF_GROUPS[group]))
        return universal

    def of_lists(self, tokens: pa.Array, tags: pa.Array | None = None) -> Tagged:
        if (words := Sentences.from_lists(tokens)).lengths.max(initial=0) > LONGEST_SENTENCE:
            raise UserError(TOO_LONG)
        given = None if tags is None else Sentences.from_lists(tags)
        if given is not None and not np.array_equal(words.offsets, given.offsets):
            raise UserError(UNEVEN)
        return self.tagged(words, given)

    def of_shard(self, shard: Location) -> Tagged:
        return self.tagged(**read_shard(shard))

    def of_conllu(self, conllu: Conllu) -> Passage:
        return Passage(conllu.sentences(), tags_in(conllu, self.column) if self.needs_tags else None, conllu)

    def read(self, reading: Reading) -> Iterator[Passage]:
        """A sentence over the limit is a bad row. If those are to be skipped, it is still here."""
        return (block for part in parts(reading) for block in self._blocks(part))

    def _blocks(self, reading: Reading) -> Iterator[Passage]:
        if formats()[reading.piece.source.format].read_conllu:
            for conllu in read_conllu(reading):
                _check_lengths((passage := self.of_conllu(conllu)).words, conllu.sentence_lines, reading)
                yield passage
        elif splitting := self.text:
            for block in read_blocks(reading, splitting):
                check_lengths(block, reading)
                yield Passage(block.sentences, texts=block.texts, source=block)
        else:
            for records in read_records(reading, [reading.settings.column, self.column]):
                yield self.of_records(records, reading)[0]

    def of_records(self, records: Records, reading: Reading) -> tuple[Passage, Ints]:
        """With each record's first sentence."""
        if splitting := self.text:
            block = checked_block(records, reading, splitting)
            passage, lines, firsts = Passage(block.sentences), block.lines, block.firsts
        else:
            words, tags = (split_on_spaces(c) if c.type == STRING else Sentences.from_lists(c) for c in records.texts)
            if len(uneven := records.lines[words.lengths != tags.lengths]):
                raise BadRowError(reading.piece.source.label, int(uneven[0]), UNEVEN, "row")
            passage, lines, firsts = Passage(words, tags), records.lines, np.arange(len(words))
        assert firsts is not None
        _check_lengths(passage.words, lines, reading)
        return replace(passage, texts=records.texts[0]), firsts

    def no_tags(self, label: str) -> UserError:
        other = "xpos" if self.column == "upos" else "upos"
        remedy = f"learn with --set column={other}, or from text without tags"
        return UserError(f"{label} has no {self.column.upper()} tags; {remedy}")


def _universal(tagger: Tagger, words: Sentences) -> Float32s:
    """A tag of a person's own counts as the universal ones that it replaces."""
    if not (overlay := tagger.overlay).changes_tags:
        return tagger.universal.in_context(words)
    learner = overlay.learner(tagger.universal)
    return normalised(learner.in_context(words) @ sp.csr_array(learner.to_universal))


def categories_called(tagger: Tagger, name: str) -> list[int]:
    """By number or by name. A universal tag stands for itself."""
    if name.isdecimal():
        return [int(name)] if int(name) < tagger.classes else []
    return [] if name in TAGS else [number for number, own in tagger.names.items() if own == name]


@dataclass(frozen=True)
class WordShards:
    """Only the words and any given tags: no gold tree can reach the model, and a new tagger costs no reading."""

    is_ordered: ClassVar[bool] = False
    reader: TagReader

    @property
    def identity(self) -> object:
        return "words", self.reader.text or self.reader.column

    def read(self, reading: Reading) -> Iterator[Columns]:
        for block in self.reader.read(reading):
            yield {"words": block.words} | ({} if block.tags is None else {"tags": block.tags})

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        return {}
