"""The files of a top-up's version: its parent's, with the added counts and the new words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Bools, Int64s
from distcat.categories.answers.grouping import with_columns
from distcat.categories.stored import CATEGORIES, MODEL, TRANSITIONS, lexicon_rows, transitions_table
from distcat.categories.universal.tagger import read_tags
from distcat.store.joining import patch
from distcat.store.location import Location
from distcat.store.run import BAD_ROWS, LEXICON, Version
from distcat.store.tables import read_arrays, read_table, write_arrays, write_table
from distcat.text.bigrams import Counts, gathering
from distcat.text.sentences import Sentences, numbers, places_among
from distcat.text.settings import TextSettings


@dataclass(frozen=True)
class Amendment:
    parent: Version
    added: Sentences
    bigrams: Counts  # of the evidence
    is_new: Bools  # for each of the added text's words
    memberships: sp.csr_array  # of the same, falling
    pairs: Int64s  # the parent's category bigrams
    text: TextSettings

    def write(self, folder: Location) -> None:
        parent, words = self.parent, self.added.words
        table = read_table(parent.verified(CATEGORIES))
        counts, tags = np.bincount(self.added.ids), read_tags(parent).of_words(words, self.memberships)
        rows = lexicon_rows(words.cast(pa.string()), counts, self.memberships, table["path"].to_pylist(), tags)
        own, classes = numbers(rows["category"]), len(table)
        by_category = gathering(np.append(classes, own), classes + 1)
        pairs = self.pairs + (by_category @ self.bigrams.matrix @ by_category.T).toarray()
        sums = {"tokens": by_category[:-1, 1:] @ counts, "words": np.bincount(own[self.is_new], minlength=classes)}
        table = with_columns(table, {name: pa.array(numbers(table[name]) + more) for name, more in sums.items()})
        writers: dict[str, Callable[[Location], object]] = {
            LEXICON: lambda file: patch(parent.verified(LEXICON), file, rows, _with_rows),
            CATEGORIES: partial(write_table, table=table),
            TRANSITIONS: partial(write_table, table=transitions_table(pairs)),
            MODEL: partial(write_arrays, values=read_arrays(parent.verified(MODEL)) | {"text": self.text.model_dump()}),
        }
        names = parent.manifest.files.keys() - {BAD_ROWS}
        folder.do(*(partial(writers.get(name) or parent.verified(name).copy_to, folder / name) for name in names))


def _with_rows(group: pa.Table, rows: pa.Table) -> pa.Table:
    """An old word gains only its count."""
    places, counts = places_among(rows["word"], group["word"].combine_chunks()), numbers(group["count"])
    counts[places[places >= 0]] += numbers(rows["count"])[places >= 0]
    both = with_columns(group, {"count": pa.array(counts)}), rows.filter(places < 0)
    return pa.concat_tables(both, promote_options="default").sort_by("word")  # answers may have added a column
