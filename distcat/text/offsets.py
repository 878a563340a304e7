"""Where tokens lie in the text that they were cut from."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Int32s, Int64s, UInt8s
from distcat.compiled import kernel
from distcat.text.sentences import Sentences, filled
from distcat.text.strings import buffers, cut_at


def character_spans(texts: pa.Array, sentences: Sentences, firsts: Int64s) -> Int32s:
    """(2, tokens): the characters at which each token starts and ends in its own text.

    `firsts` has the first token of each text, and then the number of tokens. Where a caller's own tokeniser has respelt
    a text, all its offsets are -1.
    """
    return _spans(texts, sentences, firsts, False)


def sentence_texts(texts: pa.Array, sentences: Sentences, firsts: Int64s) -> pa.Array:
    """Each sentence as it was written. None may be empty."""
    starts, content = buffers(texts)
    rows = np.searchsorted(firsts, sentences.offsets[:-1], "right") - 1
    spans = _spans(texts, sentences, firsts, True)
    edges = np.stack([spans[0, sentences.offsets[:-1]], spans[1, sentences.offsets[1:] - 1]], 1) + starts[rows, None]
    return cut_at(content, np.append(edges, starts[-1])).take(np.arange(0, edges.size, 2))


def _spans(texts: pa.Array, sentences: Sentences, firsts: Int64s, in_bytes: bool) -> Int32s:
    spans = np.zeros((2, len(sentences.ids)), np.int32)
    _find(*buffers(filled(texts, "")), *buffers(sentences.words), sentences.ids, firsts, in_bytes, spans)
    return spans


@kernel
def _find(
    starts: Int64s,
    text: UInt8s,
    word_starts: Int64s,
    words: UInt8s,
    ids: Int32s,
    firsts: Int64s,
    in_bytes: bool,
    spans: Int32s,
) -> None:
    """A tokenizer only leaves characters out, so each character of a token is the next like it in the text."""
    for row in range(len(firsts) - 1):
        place, passed = starts[row], 0
        for token in range(firsts[row], firsts[row + 1]):
            wanted, end = word_starts[ids[token]], word_starts[ids[token] + 1]
            while wanted < end and place < starts[row + 1]:
                size = 1 + int(text[place] >= 0xC0) + int(text[place] >= 0xE0) + int(text[place] >= 0xF0)  # in UTF-8
                same = 0
                while same < size and text[place + same] == words[wanted + same]:
                    same += 1
                if wanted == word_starts[ids[token]]:
                    spans[0, token] = passed
                wanted, place = wanted + size * (same == size), place + size
                passed += size if in_bytes else 1
            spans[1, token] = passed
            if wanted < end:
                for lost in range(firsts[row], firsts[row + 1]):
                    spans[0, lost] = spans[1, lost] = -1
                break
