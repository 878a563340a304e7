"""Where tokens lie in the text that they were cut from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int32s, Int64s, UInt8s
from distcat.compiled import kernel
from distcat.text.sentences import Sentences
from distcat.text.strings import buffers


def character_spans(texts: pa.Array, sentences: Sentences, firsts: Int64s) -> Int32s:
    """(2, tokens): the characters at which each token starts and ends in its own text.

    `firsts` has the first token of each text, and then the number of tokens.
    """
    spans = np.zeros((2, len(sentences.ids)), np.int32)
    _find(*buffers(pc.fill_null(texts, "")), *buffers(sentences.words), sentences.ids, firsts, spans)
    return spans


@kernel
def _find(
    starts: Int64s, text: UInt8s, word_starts: Int64s, words: UInt8s, ids: Int32s, firsts: Int64s, spans: Int32s
) -> None:
    """A tokenizer only leaves characters out, so each character of a token is the next like it in the text."""
    for row in range(len(firsts) - 1):
        place, passed = starts[row], 0
        for token in range(firsts[row], firsts[row + 1]):
            wanted, end = word_starts[ids[token]], word_starts[ids[token] + 1]
            while wanted < end and place < starts[row + 1]:
                size = 1 + (text[place] >= 0xC0) + (text[place] >= 0xE0) + (text[place] >= 0xF0)  # in UTF-8
                same = 0
                while same < size and text[place + same] == words[wanted + same]:
                    same += 1
                if wanted == word_starts[ids[token]]:
                    spans[0, token] = passed
                wanted, place, passed = wanted + size * (same == size), place + size, passed + 1
            spans[1, token] = passed
