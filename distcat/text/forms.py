"""Words' normal forms. They need no tokeniser, and tokenisers are slow to import."""

import pyarrow as pa
import pyarrow.compute as pc

from distcat.text.sentences import Sentences
from distcat.text.settings import TextSettings


def normalise(sentences: Sentences, settings: TextSettings) -> Sentences:
    """The tokens stay as many, in the same places."""
    return sentences.respelt(normal_forms(sentences.words, settings))


def normal_forms(words: pa.Array, settings: TextSettings) -> pa.Array:
    """Those that a model knows words by."""
    if settings.fold_case:
        words = pc.utf8_lower(words)
    return words if content_of(words).isascii() else pc.utf8_normalize(words, "NFC")


def without_byte_order_marks(texts: pa.Array) -> pa.Array:
    """A file that Python opens as UTF-8 keeps its own, and files joined with `cat` have them in the middle too."""
    return pc.replace_substring(texts, "\ufeff", "") if b"\xef\xbb\xbf" in content_of(texts) else texts


def content_of(strings: pa.Array) -> bytes:
    """Of a slice, that of the whole array."""
    return bytes(strings.buffers()[2] or b"")
