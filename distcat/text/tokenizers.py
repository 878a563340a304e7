"""From text to sentences of tokens: by white space, by the rules for prose, or by a caller's function."""

from contextlib import nullcontext
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints, lengths_of, offsets_of
from distcat.compiled import interpreted
from distcat.errors import UserError
from distcat.text import legacy
from distcat.text.boundaries import split_sentences
from distcat.text.forms import content_of, without_byte_order_marks
from distcat.text.judging import choose_tokenizer
from distcat.text.offsets import sentence_texts
from distcat.text.sentences import STRING, Sentences, filled, numbers, split_on_spaces
from distcat.text.settings import OwnTokenizer, Segmenting, TextSettings, TokenFunction
from distcat.text.words import split_words
from distcat.text.wrapping import passages_of

_FEW_BYTES, _FEW_TIMES = 2000, 100  # up to which plain Python is done long before numba could start
_times = count()


class Split(NamedTuple):
    sentences: Sentences
    counts: Ints  # the sentences of each text
    lines: Ints  # the line, among those of all the texts, at which each sentence's passage starts
    texts: pa.Array | None  # on request, each sentence as it was written


def split_texts(texts: pa.Array, settings: TextSettings, keep_texts: bool = False) -> Split:
    """Texts have line feeds alone, and the tokeniser is settled. In prose, no sentence is empty."""
    if settings.tokenizer == "own":
        raise UserError("the model was learnt with a tokeniser of your own: pass that function, or name a --tokenizer")
    keep_texts |= isinstance(settings, OwnTokenizer | Segmenting)
    if settings.tokenizer == "whitespace":
        lines = pc.split_pattern(texts, "\n")
        flat, counts = lines.flatten(), numbers(pc.list_value_length(lines))
        split = Split(split_on_spaces(flat), counts, np.arange(len(flat)), flat)
    else:
        with interpreted() if next(_times) < _FEW_TIMES and texts.nbytes < _FEW_BYTES else nullcontext():
            split = _old_prose(texts, settings) if settings.has_old_rules else _prose(texts, settings, keep_texts)
    if isinstance(settings, OwnTokenizer):
        assert split.texts is not None
        return split._replace(sentences=_own_tokens(split.texts.to_pylist(), settings.function))
    if isinstance(settings, Segmenting):
        return split._replace(sentences=settings.segmenter.tokens(split.texts).compacted())
    return split


def _prose(texts: pa.Array, settings: TextSettings, keep_texts: bool) -> Split:
    passages, first_passages, lines = passages_of(texts, settings)
    sentences, firsts = split_sentences(*split_words(split_on_spaces(passages), settings), settings)
    first_sentences = sentences.offsets.searchsorted(firsts)
    return Split(
        sentences.compacted(),
        lengths_of(first_sentences[first_passages]),
        lines.repeat(lengths_of(first_sentences)),
        sentence_texts(passages, sentences, firsts) if keep_texts else None,
    )


def _old_prose(texts: pa.Array, settings: TextSettings) -> Split:
    each = [legacy.prose_sentences(prose, settings) for prose in texts.to_pylist()]
    flat = [one for some in each for one in some]
    written, counts = pa.array(map(str.rstrip, flat), STRING), np.array(list(map(len, each)), int)
    return Split(legacy.split_prose(flat, settings), counts, np.zeros(len(flat), int), written)


def _own_tokens(sentences: list[str], function: TokenFunction) -> Sentences:
    lists = []
    for sentence in sentences:
        try:
            tokens = function(sentence) if sentence.strip() else ()
            if isinstance(tokens, str):
                raise TypeError("it must return a list of tokens, not a string")
            lists.append([token for token in map(str.strip, tokens) if token])
        except Exception as error:
            raise UserError(f"the tokeniser failed on {sentence!r:.60}: {type(error).__name__}: {error}") from error
    return Sentences.of(lists)


def tokenise(column: pa.Array, settings: TextSettings) -> tuple[Sentences, Ints]:
    """A column of text or of token lists as sentences, and how many each row gave: at least one, maybe empty."""
    if column.type != STRING:
        return Sentences.from_lists(column), np.ones(len(column), int)
    texts = filled(column, "")
    if settings.tokenizer == "auto":
        return _each_by_itself(texts, settings)
    content = content_of(texts)
    if "\ufeff".encode() in content or b"\r" in content:
        texts = without_byte_order_marks(texts)
        texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    elif settings.tokenizer == "whitespace" and b"\n" not in content and type(settings) is TextSettings:
        return split_on_spaces(texts), np.ones(len(texts), int)  # the usual case, in one pass
    sentences, counts, *_ = split_texts(pc.utf8_rtrim_whitespace(texts), settings)
    if np.count_nonzero(counts) == len(counts):
        return sentences, counts
    lengths = np.insert(sentences.lengths, offsets_of(counts)[:-1][counts == 0], 0)
    return Sentences(sentences.words, sentences.ids, offsets_of(lengths)), np.maximum(counts, 1)


def _each_by_itself(texts: pa.Array, settings: TextSettings) -> tuple[Sentences, Ints]:
    """Texts that come in no file, whose tokens must not depend on the batch that they are in."""
    choices = np.array([choose_tokenizer(one) or "whitespace" for one in texts.to_pylist()], str)
    groups = {str(name): np.flatnonzero(choices == name) for name in {*choices} or {"whitespace"}}
    done = [
        tokenise(texts.take(rows), settings.model_copy(update={"tokenizer": name})) for name, rows in groups.items()
    ]
    if len(done) == 1:
        return done[0]
    rows, counts = np.concatenate(list(groups.values())), np.concatenate([counts for _, counts in done])
    sentences = Sentences.join([sentences for sentences, _ in done])
    return sentences.take(np.argsort(np.repeat(rows, counts), kind="stable")), counts[np.argsort(rows)]
