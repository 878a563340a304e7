"""Words that a person has split: the examples that teach a model, and the gold that scores one."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from distcat.errors import BadRowError, UserError
from distcat.io.decoding import whole_lines
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_sources
from distcat.segmentation.morphs.settings import LetterSettings
from distcat.segmentation.morphs.words import LONGEST_WORD, around_words, forms_of, symbols_of

Examples = PathLike | Sequence[str] | Sequence[Sequence[str]] | Mapping[str, Sequence[str]]
_PLUS = re.compile(r"(?<!\\)\+")
_FIRST_GAP = re.compile(r"[\s,;]+")
_HEADER = re.compile(r"(?i)(word|form)s?\t(morph(eme)?s|segment(s|ation)|split|analysis)")


def split_words(source: Source, settings: InputSettings) -> Iterator[tuple[int, list[str]]]:
    """Each word's line and its morphs."""
    reading = Reading(Piece(source), InputSettings(encoding=settings.encoding))
    text = unicodedata.normalize("NFC", "".join(chunk.text for chunk in whole_lines(reading)))
    return _in_lines(text.split("\n"), source.label)


def _in_lines(lines: list[str], label: str) -> Iterator[tuple[int, list[str]]]:
    """A line has a word, a tab and its morphs; or words with + between morphs; or, if none has a +, one word's."""
    if all(_spelt_twice(line) for line in lines if line.strip()):  # as in Morfessor's annotations, or in CSV
        lines = [_FIRST_GAP.sub("\t", line.strip(), count=1) for line in lines]
    has_marks = any("+" in line for line in lines)
    for number, line in enumerate(map(str.strip, lines), 1):
        word, tab, rest = line.partition("\t")
        if tab and not rest.strip().isdecimal():
            morphs = rest.partition("\t")[0].replace("+", " ").split()
            if "".join(morphs) == "".join(word.split()):
                yield number, morphs
            elif number > 1 or not _HEADER.fullmatch(line):
                raise BadRowError(label, number, f"the morphs {' '.join(morphs)!r:.80} do not spell {word!r:.80}")
        elif has_marks:
            for marked in word.split():
                if morphs := [morph.replace("\\+", "+") for morph in _PLUS.split(marked) if morph]:
                    yield number, morphs
        elif word:
            yield number, word.split()


def _spelt_twice(line: str) -> bool:
    word, *morphs = re.split(r"[\s,;+]+", line.strip())
    return "+" not in line[: len(word) + 1] and word == "".join(morphs)


def read_examples(given: Examples | None, reading: InputSettings, letters: LetterSettings) -> dict[str, list[str]]:
    """The morphs of each word, as the model spells them."""
    if given is None:
        return {}
    if isinstance(given, Mapping | Sequence) and not isinstance(given, str):
        found = [("`examples`", *row) for row in _in_lines(_as_lines(given), "`examples`")]
    else:
        sources = find_sources([given], InputSettings(format="text", encoding=reading.encoding))
        found = [(source.label, *row) for source in sources for row in split_words(source, reading)]
    if all(len(morphs) == 1 for *_, morphs in found) and any("-" in morphs[0] for *_, morphs in found):
        raise UserError("--examples marks no boundary; put + between morphs, since a hyphen parts two words")
    rows = [(label, line, own) for label, line, morphs in found for own in _by_word(morphs, letters)]
    forms = iter(forms_of((morph for *_, morphs in rows for morph in morphs), letters).to_pylist())
    symbols = symbols_of(["".join(morphs)[: LONGEST_WORD + 1] for *_, morphs in rows]).to_lists()
    examples: dict[str, list[str]] = {}
    for (label, line, written), spelling in zip(rows, symbols, strict=True):
        if len(word := "".join(morphs := [next(forms) for _ in written])) > LONGEST_WORD:
            raise BadRowError(label, line, f"a word is longer than the limit of {LONGEST_WORD} characters")
        if not {*accumulate(map(len, written))} <= {*accumulate(map(len, spelling))}:
            raise BadRowError(label, line, f"{'+'.join(written)} parts a letter from its marks, which stay together")
        if examples.setdefault(word, morphs) != morphs:
            raise BadRowError(
                label, line, f"{word} is split both as {'+'.join(examples[word])} and as {'+'.join(morphs)}"
            )
    if not examples:
        raise UserError(
            "--examples has no words; each line should be one with + between its morphs, as in un+kind+ness"
        )
    return dict(sorted(examples.items()))


def _as_lines(given: Sequence[str] | Sequence[Sequence[str]] | Mapping[str, Sequence[str]]) -> list[str]:
    def marked(morphs: object) -> str:
        if not (isinstance(morphs, Sequence) and all(isinstance(morph, str) for morph in morphs)):
            raise UserError(f'an example is like "un+kind" or ["un", "kind"], not {morphs!r:.60}')
        return morphs if isinstance(morphs, str) else "+".join(morphs)

    lines = (
        [f"{word}\t{marked(own)}" for word, own in given.items()] if isinstance(given, Mapping) else map(marked, given)
    )
    return [unicodedata.normalize("NFC", line) for line in lines]


def _by_word(morphs: list[str], letters: LetterSettings) -> Iterator[list[str]]:
    """What a person calls one word may be several here, as one with a hyphen is."""
    text, cuts = "".join(morphs), list(accumulate(map(len, morphs)))
    edges = list(accumulate(map(len, around_words(text, letters))))
    for start, end in zip(edges[::2], edges[1::2], strict=False):
        yield [text[slice(*span)] for span in pairwise([start, *(cut for cut in cuts if start < cut < end), end])]
