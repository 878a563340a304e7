"""What changed between two lexicons. Both are sorted by word, so neither is ever whole in memory."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from distcat.store.location import Location
from distcat.store.tables import read_batches

_COLUMNS = ["word", "count", "category"]


@dataclass
class Difference:
    new_words: int = 0
    lost_words: int = 0
    moved_words: int = 0
    shared_tokens: int = 0  # the newer corpus's tokens of words that both lexicons have
    moved_tokens: int = 0
    old_tokens: int = 0
    kept_tokens: int = 0  # of the older corpus, as many of each word as the newer still has
    new_tokens: int = 0  # of the new words
    most_frequent: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # of the new, lost and moved words

    @property
    def drift(self) -> float:
        """The percentage of shared tokens whose word changed category."""
        return 100 * self.moved_tokens / self.shared_tokens if self.shared_tokens else 100.0


def _same_ranges(old: Location, new: Location) -> Iterator[list[pa.Table]]:
    """Rows of each that cover the same range of words."""
    streams = [map(pa.table, read_batches(lexicon, _COLUMNS)) for lexicon in (old, new)]
    waiting = [next(stream) for stream in streams]
    while any(map(len, waiting)):
        last = min(table["word"][-1].as_py() for table in waiting if len(table))
        sizes = [pc.sum(pc.less_equal(table["word"], last), min_count=0).as_py() for table in waiting]
        yield [table[:size] for table, size in zip(waiting, sizes, strict=True)]
        rests = (table[size:] for table, size in zip(waiting, sizes, strict=True))
        waiting = [rest if len(rest) else next(stream, rest) for rest, stream in zip(rests, streams, strict=True)]


def compare(old: Location, new: Location, examples: int = 20) -> Difference:
    difference = Difference()
    kept: dict[str, pa.Table] = {}
    for before, after in _same_ranges(old, new):
        place = pc.index_in(after["word"], before["word"].combine_chunks())
        shared = after.append_column("was", before["category"].take(place)).filter(place.is_valid())
        found = {
            "new": after.filter(place.is_null()),
            "lost": before.filter(pc.invert(pc.is_in(before["word"], shared["word"].combine_chunks()))),
            "moved": shared.filter(pc.not_equal(shared["category"], shared["was"])),
        }
        still = pc.min_element_wise(shared["count"], before["count"].take(place.drop_null()))
        difference.old_tokens += pc.sum(before["count"], min_count=0).as_py()
        difference.kept_tokens += pc.sum(still, min_count=0).as_py()
        difference.new_tokens += pc.sum(found["new"]["count"], min_count=0).as_py()
        difference.new_words += len(found["new"])
        difference.lost_words += len(found["lost"])
        difference.moved_words += len(found["moved"])
        difference.shared_tokens += pc.sum(shared["count"], min_count=0).as_py()
        difference.moved_tokens += pc.sum(found["moved"]["count"], min_count=0).as_py()
        for name, rows in found.items():
            so_far = pa.concat_tables([kept.get(name, rows[:0]), rows])
            kept[name] = so_far.sort_by([("count", "descending")])[:examples]
    difference.most_frequent = {name: rows.to_pylist() for name, rows in kept.items()}
    return difference
