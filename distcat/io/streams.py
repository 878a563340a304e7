"""A caller's texts and sentences, checked and turned into arrays, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

import pyarrow as pa

from distcat.arrays import lengths_of
from distcat.errors import UserError
from distcat.text.sentences import STRING, byte_offsets, filled

Item = TypeVar("Item")


def items_of(items: Iterable[Item]) -> Iterator[Item]:
    """Left to themselves, a table would give its columns, and Arrow its own scalars."""
    if hasattr(items, "columns"):
        raise UserError("give one column of the table, not all of it")
    return (item.as_py() if isinstance(item, pa.Scalar) else item for item in items)


def batched(items: Iterable[Item], size: int = 20_000) -> Iterator[list[Item]]:
    if size < 1:
        raise UserError(f"`batch_size` must be 1 or more, not {size}")
    remaining = items_of(items)
    while batch := list(islice(remaining, size)):
        yield batch


def text_array(texts: Sequence[object]) -> pa.Array:
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise UserError(f"a text must be a string, not {wrong[0]!r:.60}")
    try:
        return pa.array(texts, STRING)
    except UnicodeError as error:
        raise UserError(f"a text must be valid Unicode: {error}") from None


def token_array(sentences: Sequence[object], is_whole: bool = True) -> pa.Array:
    """`is_whole` is for a caller who expects an answer for each token, so that none may be left out."""
    if set(map(type, sentences)) & {str, bytes, dict}:
        raise UserError("a sentence must be a list of tokens, not a string or a dictionary")
    try:
        # Arrow would read a pandas Series by its labels.
        plain = [one.tolist() if hasattr(one, "tolist") else one for one in sentences]
        lists = pa.array(plain, pa.large_list(STRING))
    except (pa.ArrowException, UnicodeError, TypeError) as error:
        raise UserError(f"a sentence must be a list of strings: {error}") from None
    if is_whole and not lengths_of(byte_offsets(filled(lists.values, ""))).all():
        raise UserError("a token or a tag must not be empty or None")
    return lists


def sentence_array(tokens: object) -> pa.Array:
    """The tokens of one sentence. Only what is not plainly right takes the time of `token_array`."""
    if isinstance(tokens, list | tuple) and set(map(type, tokens)) == {str} and all(tokens):
        with suppress(UnicodeError):
            return pa.array(tokens, STRING)
    return token_array(list(items_of([tokens]))).flatten()


def token_tables(sentences: Iterable[object]) -> Iterator[pa.Table]:
    return (pa.table({"tokens": token_array(batch, is_whole=False)}) for batch in batched(sentences))
