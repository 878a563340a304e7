"""Answers as people give them: JSON, word lists and CoNLL-U."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from numbers import Integral
from typing import Any

from pydantic import ValidationError

from distcat.categories.answers.log import MOST_ANSWERS, TOO_MANY, from_json
from distcat.categories.answers.records import OF_THE_EDIT, Record, checked_name, checked_tag, sentence_digests, tidy
from distcat.categories.universal.tags import TAGS
from distcat.errors import BadRowError, UserError
from distcat.io.decoding import Chunk, whole_lines
from distcat.io.formats import conllu
from distcat.io.pairs import numbered_pairs
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.io.streams import text_array, token_array
from distcat.settings import check_choice
from distcat.store.location import Location
from distcat.text.sentences import Sentences

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_CONLLU = re.compile(r"(?:#.*\n|[ \t]*\n)*\d[\d.-]*(?:\t[^\t\n]*){3}")
_NEEDED = {"token": ("word", "sentence"), "word": ("word",), "name": ("category",), "move": ("word", "category")}
_NEEDED |= {"merge": ("category", "into"), "split": ("words",), "tags": (), "projection": ("sentence", "words")}


class Given:
    """Checked answers. The sentences are at hand only until the answers are stored."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.treebanks: list[Location] = []  # files whose sentences could be pieced together from the answers
        self._sentences: list[list[str]] = []
        self._tokens: list[tuple[Record, int]] = []  # with the row of the sentence

    def _add(self, record: Record) -> None:
        if len(self.records) == MOST_ANSWERS:
            raise UserError(TOO_MANY)
        self.records.append(record)

    def word(self, word: str, tag: str) -> None:
        self._add(Record("word", checked_tag(tag), unicodedata.normalize("NFC", word)))

    def token(self, tokens: list[str], index: int, tag: str) -> None:
        if not self._sentences or self._sentences[-1] is not tokens:
            self._sentences.append(tokens)
        self._add(record := Record("token", checked_tag(tag), unicodedata.normalize("NFC", tokens[index]), index=index))
        self._tokens.append((record, len(self._sentences) - 1))

    def item(self, item: object) -> None:
        """A question with its tag, a word with its tag, or an exported answer. A null or empty tag is a skip."""
        if isinstance(item, tuple) and len(item) == 2:
            item = {"word": item[0], "tag": item[1]}
        if not isinstance(item, Mapping) or not ("kind" in item or "tokens" in item or "word" in item):
            raise UserError(f"an answer has tokens, index and tag, or word and tag; this is {item!r:.60}")
        if "kind" in item:
            return self._add(_exported(item))
        if "tag" not in item or not isinstance(tag := item["tag"], str | None):
            raise UserError('an answer needs a "tag", which is a string, or null to skip the question')
        if not tag:
            return None
        if "tokens" not in item:
            if not text_array([item["word"]])[0].as_py().strip():
                raise UserError("a word must not be empty")
            return self.word(item["word"], tidy(tag))
        tokens, index = token_array([item["tokens"]])[0].as_py() or [], item.get("index")
        if not isinstance(index, Integral) or isinstance(index, bool) or not 0 <= int(index) < len(tokens):
            raise UserError(
                f'"index" must be a number from 0 to {len(tokens) - 1}, for these tokens, not {index!r:.60}'
            )
        return self.token(tokens, int(index), tidy(tag))

    def in_sentences(self) -> tuple[Sentences, list[tuple[Record, int]]]:
        """The sentences, and the answers about them with each one's token. These now have their digests."""
        sentences = Sentences.of(self._sentences)
        digests, starts = sentence_digests(sentences), sentences.offsets.tolist()
        for record, row in self._tokens:
            record.sentence = digests[row]
        return sentences, [(record, starts[row] + record.index) for record, row in self._tokens]


def _exported(item: Mapping[str, object]) -> Record:
    try:
        [record] = from_json([{name: value for name, value in item.items() if name not in OF_THE_EDIT}])
    except ValidationError as error:
        raise UserError(f"this is not an exported answer: its {error.errors()[0]['loc'][1]} is wrong") from None
    if lacking := [name for name in _NEEDED[record.kind] if not getattr(record, name)]:
        raise UserError(f"an exported answer of the kind {record.kind} needs {lacking[0]!r}")
    token_array([[record.word or "_", *record.words, *(record.category.words if record.category else ())]])
    text_array([record.by, record.time])
    text_array([record.tag])
    if record.kind == "projection" and not _is_whole(record):
        raise UserError("an exported projection needs a universal tag and a positive count for each of its words")
    if record.kind == "name":
        checked_name(record.tag)
    for tag in {"token": [record.tag], "word": [record.tag], "tags": record.words}.get(record.kind, ()):
        checked_tag(tag)
    return record


def _is_whole(projection: Record) -> bool:
    sizes = {len(own) for own in (projection.words, projection.tags, projection.counts)}
    is_sound = all(projection.words) and all(1e-3 <= count <= 1e15 for count in projection.counts)
    return len(sizes) == 1 and is_sound and set(projection.tags) <= set(TAGS)


def given_items(items: Iterable[object]) -> Given:
    given = Given()
    for number, item in enumerate(items, 1):
        try:
            given.item(item)
        except UserError as error:
            raise UserError(f"answer {number}: {error}") from None
    return given


def given_files(paths: Iterable[PathLike], column: str, encoding: str) -> Given:
    """Each file's first line tells its format."""
    check_choice("--column", column, ("upos", "xpos"))
    given, plain = Given(), InputSettings(format="text", encoding=encoding)
    for source in find_sources(paths, plain):
        reading, parts = Reading(Piece(source), plain), []
        for chunk in whole_lines(reading):
            parts.append(chunk.text)
            if reading.lines > 3 * MOST_ANSWERS:  # CoNLL-U has comments too
                raise UserError(f"{source.label} is too long: {TOO_MANY}")
        if not (text := "".join(parts)).strip():
            raise UserError(f"{source.label} is empty")
        before = len(given.records)
        _read(text, reading, column, given)
        exported = [record.sentence for record in given.records[before:] if record.sentence]  # others get theirs later
        if len(set(exported)) < len(exported) and not source.is_pipe:
            given.treebanks.append(source.location)
    return given


def _read(text: str, reading: Reading, column: str, given: Given) -> None:
    label = reading.piece.source.label

    def at(line: int, add: Callable[..., None], *arguments: object, unit: str = "line") -> None:
        try:
            add(*arguments)
        except UserError as error:
            raise BadRowError(label, line, str(error), unit) from None

    def parsed(text: str, line: int) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BadRowError(label, line + getattr(error, "lineno", 1) - 1, "it is not valid JSON") from None

    if (opening := _JSON.match(text)) and opening[1]:
        for number, item in enumerate(parsed(text, 1), 1):
            at(number, given.item, item, unit="answer")
    elif opening:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                at(number, given.item, parsed(line, number))
    elif _CONLLU.match(text):
        treebank, before = conllu.parsed(Chunk(text, 1), reading), len(given.records)
        words, tags = (treebank.column(name).to_pylist() for name in ("form", column))
        for start, stop in pairwise(treebank.offsets.tolist()):
            tokens = words[start:stop]
            for index, tag in enumerate(tags[start:stop]):
                if tag not in ("", "_"):
                    at(int(treebank.word_lines[start + index]), given.token, tokens, index, tidy(tag))
        given.treebanks += [] if (source := reading.piece.source).is_pipe else [source.location]
        if len(given.records) == before:
            raise UserError(
                f"{label} has no {column.upper()} tags; try --column {'xpos' if column == 'upos' else 'upos'}"
            )
    else:
        for number, word, tag in numbered_pairs([Chunk(text, 1)], reading, "word, tab, tag; or JSON Lines, or CoNLL-U"):
            at(number, given.word, word, tag)
