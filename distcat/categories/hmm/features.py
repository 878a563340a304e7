"""Feature templates for emissions: the built-in ones, and a user's functions from a word to feature names."""

import runpy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Int64s, Ints, UInt8s, offsets_of, rows_of
from distcat.errors import UserError
from distcat.store.work import digest
from distcat.text.sentences import STRING, numbers, text
from distcat.text.spelling import CAPITAL, DIGIT, HYPHEN, SHAPES, prefixes, suffixes

Template = Callable[[str], Iterable[str]]


class Spelt(NamedTuple):
    """Items as templates see them: words first, then pools, which have only a shape and a suffix."""

    words: pa.Array
    forms: pa.Array
    shapes: UInt8s


class Firings(NamedTuple):
    """Which item has which feature."""

    items: Int64s
    names: pa.Array


def _each(names: pa.Array | Ints | UInt8s) -> Firings:
    return Firings(np.arange(len(names)), pa.array(names))


def _flag(flag: int, spelt: Spelt) -> Iterator[Firings]:
    items = np.flatnonzero(spelt.shapes & flag)
    yield Firings(items, pa.array(np.zeros(len(items), np.int8)))


def _affixes(spelt: Spelt) -> Iterator[Firings]:
    yield from (_each(suffixes(spelt.forms, length)) for length in (1, 2, 3))
    yield _each(prefixes(spelt.forms[: len(spelt.words)], 2))


def _edge_ngrams(spelt: Spelt) -> Iterator[Firings]:
    for length in (1, 2, 3):
        yield _each(prefixes(spelt.forms[: len(spelt.words)], length))
        yield _each(suffixes(spelt.forms, length))


def _ngrams(spelt: Spelt) -> Iterator[Firings]:
    """Of up to three characters of the lower-case form, with a space standing for each end of the word."""
    marked = [" " * (item < len(spelt.words)) + f"{form} " for item, form in enumerate(spelt.forms.to_pylist())]
    grams = [sorted({form[i : i + n] for n in (1, 2, 3) for i in range(len(form) - n + 1)} - {" "}) for form in marked]
    yield _from_lists(pa.array(grams, pa.large_list(STRING)))


def _from_lists(lists: pa.Array) -> Firings:
    return Firings(rows_of(offsets_of(numbers(pc.list_value_length(lists)))), lists.flatten())


_BUILT_IN: dict[str, Callable[[Spelt], Iterable[Firings]]] = {
    "word": lambda spelt: [_each(np.arange(len(spelt.forms)))],
    "lower": lambda spelt: [_each(spelt.forms[: len(spelt.words)])],
    "shape": lambda spelt: [_each(spelt.shapes % SHAPES)],
    "capital": partial(_flag, CAPITAL),
    "digit": partial(_flag, DIGIT),
    "hyphen": partial(_flag, HYPHEN),
    "affixes": _affixes,
    "edge-ngrams": _edge_ngrams,
    "ngrams": _ngrams,
}


def name_of(template: Template) -> str:
    if not callable(template):
        raise UserError(f"a template must be a function, not {template!r:.60}")
    return f"{template.__module__}:{getattr(template, '__qualname__', type(template).__name__)}"


def fingerprint(templates: Mapping[str, Template], words: pa.Array) -> str:
    """A digest of what the templates say of these words. Their code would not show a changed global or data file."""
    said = (apply_template(name, template, words) for name, template in templates.items())
    return digest([(items.tolist(), names.to_pylist()) for items, names in said])


def users_names(names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in _BUILT_IN]


def import_template(name: str) -> Template:
    """From `package.module:function` or `path/to/file.py:function`. This runs the named code."""
    place, _, function = name.rpartition(":")
    if not place:
        raise UserError(f"setting hmm.templates: {name!r} is neither module:function nor one of {', '.join(_BUILT_IN)}")
    try:
        names: Mapping[str, object] = runpy.run_path(place) if place.endswith(".py") else vars(import_module(place))
    except Exception as error:
        raise UserError(f"cannot load the template {name}: {type(error).__name__}: {error}") from error
    if not callable(template := names.get(function)):
        raise UserError(f"cannot load the template {name}: {place} has no function {function}")
    return template


def apply_template(name: str, template: Template, words: pa.Array) -> Firings:
    """Feature names are prefixed with the template's, so that two templates never share one."""
    lists = []
    for word in words.to_pylist():
        try:
            features = template(word)
            lists.append(sorted({features} if isinstance(features, str) else set(features)))
        except Exception as error:
            raise UserError(f"the template {name} failed on {word!r}: {type(error).__name__}: {error}") from error
        if not all(isinstance(feature, str) for feature in lists[-1]):
            raise UserError(f"the template {name} must return strings, and gave {features!r} for {word!r}")
    items, names = _from_lists(pa.array(lists, pa.large_list(STRING)))
    return Firings(items, pc.binary_join_element_wise(text(name), names, text(" ")))


def indicator(firings: Firings, items: int) -> tuple[sp.csr_array, pa.Array]:
    """Item by feature, and the features' names."""
    encoded = firings.names.dictionary_encode()
    places = firings.items.astype(np.int32), numbers(encoded.indices)
    return sp.csr_array((np.ones(len(encoded)), places), (items, len(encoded.dictionary))), encoded.dictionary


def feature_matrix(spelt: Spelt, names: Sequence[str], users: Mapping[str, Template]) -> sp.csr_array:
    """Item by feature. Every state shares it."""
    blocks = [sp.csr_array((len(spelt.forms), 0))]
    for name in names:
        fired = _BUILT_IN[name](spelt) if name in _BUILT_IN else [apply_template(name, users[name], spelt.words)]
        for firings in fired:
            block = indicator(firings, len(spelt.forms))[0]
            if name == "lower":  # a form that only one word has would just repeat that word's own feature
                block = block[:, np.flatnonzero(block.sum(axis=0) > 1)]
            blocks.append(block)
    return sp.hstack(blocks, format="csr")
