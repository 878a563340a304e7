"""Words in the corpus's own sentences, with the category that they take there."""

from typing import Any

import numpy as np
import pyarrow as pa

from distcat.arrays import Ints
from distcat.categories.answers.overlay import overlay_of
from distcat.categories.decoder import COLUMNS, Decoder
from distcat.categories.stored import CategoryFacts
from distcat.compiled import interpreted
from distcat.lexicons.rows import rows_for
from distcat.store.run import LEXICON, Version
from distcat.text.sentences import STRING, Sentences, numbers, places_among
from distcat.text.shards import read_shard

Line = dict[str, Any]  # left, word, right and category
_REACH = 60  # of a longer sentence, so many tokens on each side are tagged
_SPARE = 3  # some tokens of a category's words turn out to have another category


def word_lines(version: Version, word: str, limit: int, width: int) -> list[Line]:
    """The word must occur at least `limit` times, or every shard is read."""
    return _lines(version, pa.array([word], STRING), np.zeros(1, int), np.array([limit]), width)[0]


def category_lines(
    version: Version, words: pa.Table, limit: int, width: int, most_shards: int | None = None
) -> list[list[Line]]:
    """For each category, lines where one of these rows' words takes it."""
    categories = numbers(words["category"])
    tokens = np.bincount(categories, numbers(words["count"]), overlay_of(version).grouping.classes).astype(np.int64)
    wanted = np.minimum(tokens, _SPARE * limit)
    found = _lines(version, words["word"].combine_chunks().cast(STRING), categories, wanted, width, most_shards)
    return [[line for line in lines if line["category"] == own][:limit] for own, lines in enumerate(found)]


def _lines(
    version: Version, words: pa.Array, groups: Ints, wanted: Ints, width: int, most_shards: int | None = None
) -> list[list[Line]]:
    """Each word belongs to a group, and each group gets its wanted number of lines."""
    sightings, wanted = [], wanted.copy()
    for shard in CategoryFacts.of(version).shards[:most_shards]:
        if not wanted.any():
            break
        sentences = read_shard(version.run.folder / shard)["words"]
        token_groups = np.append(groups, -1)[places_among(sentences.words, words)][sentences.ids]
        for token in _draw(token_groups, wanted):
            sightings.append((token_groups[token], _around(sentences, token, _REACH), _around(sentences, token, width)))
            wanted[token_groups[token]] -= 1

    tagged = Sentences.of([sentence for _, (sentence, _), _ in sightings])
    decoder = Decoder(version, rows=rows_for(version.file(LEXICON), tagged.words.to_pylist(), COLUMNS))
    with interpreted():
        categories = overlay_of(version).grouping.of_tokens(tagged.words, tagged.ids, decoder.categories(tagged))
    lines: list[list[Line]] = [[] for _ in wanted]
    for start, (group, (_, middle), (shown, place)) in zip(tagged.offsets, sightings, strict=False):
        line = {"left": shown[:place], "word": shown[place], "right": shown[place + 1 :]}
        lines[group].append(line | {"category": int(categories[start + middle])})
    return lines


def _draw(groups: Ints, wanted: Ints) -> Ints:
    """Tokens of each group from all over a shard, the same ones every time."""
    tokens = np.random.default_rng(0).permutation(np.flatnonzero(groups >= 0))
    tokens = tokens[np.argsort(groups[tokens], kind="stable")]
    own = groups[tokens]
    return tokens[np.arange(len(own)) - np.searchsorted(own, own) < wanted[own]]


def _around(sentences: Sentences, token: int, reach: int) -> tuple[list[str], int]:
    """A token's sentence, and its place there."""
    row = np.searchsorted(sentences.offsets, token, side="right")
    start, stop = max(sentences.offsets[row - 1], token - reach), min(sentences.offsets[row], token + reach + 1)
    return sentences.words.take(sentences.ids[start:stop]).to_pylist(), token - start
