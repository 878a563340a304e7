"""The files of a new version."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array
from distcat.categories.hmm.features import Template
from distcat.categories.hmm.model import class_bigrams
from distcat.categories.hmm.stored import StoredTagger, learn_guessing, memberships_of
from distcat.categories.steps.counting import Counted
from distcat.categories.steps.embedding import Vectors
from distcat.categories.steps.exchanging import Exchanged
from distcat.categories.steps.training import Learnt
from distcat.categories.stored import CATEGORIES, HEAD, LEXICON_SCHEMA, MODEL, ROWS_PER_GROUP, TRANSITIONS, UNIVERSAL
from distcat.categories.universal.reasons import Reasons
from distcat.categories.universal.stored import StoredTags
from distcat.cluster.items import Items
from distcat.cluster.membership import from_labels
from distcat.cluster.merge import merge_tree, tree_paths
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.ward import describe_classes, information_along, ward_tree
from distcat.store.location import Location
from distcat.store.run import LEXICON, VECTORS
from distcat.store.tables import read_table, write_arrays, write_table, write_tables
from distcat.text.sentences import STRING, numbers
from distcat.text.settings import TextSettings

_EXAMPLES = 20
_RARE_QUANTILE = 0.8  # unseen words are like this share of the vocabulary, the rarest


@dataclass(frozen=True)
class Tree:
    merges: Array
    paths: list[str]

    @classmethod
    def of(cls, shortlist: Shortlist, categories: Array, classes: int, exchanged: Exchanged | None) -> "Tree":
        if exchanged:
            merges = ward_tree(*describe_classes(shortlist, categories, exchanged.sums))
        else:
            merges = merge_tree(class_bigrams(shortlist, from_labels(categories, classes)))
        return cls(merges, tree_paths(merges))


@dataclass(frozen=True)
class Publication:
    parts: list[Location]  # of the lexicon
    counted: Counted
    items: Items
    counts: Array  # of the items
    learnt: Learnt
    tags: StoredTags
    tree: Tree
    pairs: Array  # category bigrams, with the boundary last
    text: TextSettings
    templates: Mapping[str, Template]
    vectors: Vectors | None

    def write(self, folder: Location) -> None:
        classes = len(self.tree.paths)
        sums, samples = np.zeros((3, classes)), []
        exact_tokens, reasons = np.zeros(classes, np.int64), Reasons(classes)

        def tallied() -> Iterator[pa.Table]:
            for number, part in enumerate(map(read_table, self.parts)):
                memberships, counts = memberships_of(part, classes), numbers(part["count"])
                memberships.data = np.rint(memberships.data * 2.0**20).astype(np.int64)  # so that sums are exact
                best = numbers(part["category"])
                np.add.at(exact_tokens, best, counts)
                counts = self.counted.evidence(number, part)  # which the transitions were learnt from
                sums[:] += np.bincount(best, minlength=classes), counts @ memberships, (counts == 1) @ memberships
                samples.append(part.filter(pc.is_in(part["word"], self.items.sample)))
                reasons.add(part)
                yield part

        write_tables(folder / LEXICON, LEXICON_SCHEMA, tallied(), ROWS_PER_GROUP)
        sample = pa.concat_tables(samples)
        rare = sample.filter(numbers(sample["count"]) <= np.quantile(sample["count"], _RARE_QUANTILE))
        guessing = learn_guessing(
            rare["word"].combine_chunks().cast(STRING), memberships_of(rare, classes), self.templates
        )
        tagger = StoredTagger(self.text.model_dump(), self.learnt.transitions, *sums[1:] / 2**20, **guessing)
        write_arrays(folder / MODEL, vars(tagger))
        write_arrays(folder / UNIVERSAL, vars(self.tags))
        categories = self._categories(exact_tokens, sums[0].astype(np.int64)) | reasons.columns(self.pairs)
        write_table(folder / CATEGORIES, pa.table(categories))
        write_table(folder / TRANSITIONS, _transitions(self.pairs))
        labels, alternatives = self.learnt.clusters
        shortlist = {"words": self.items.words, "pools": self.items.pools, "counts": self.counts}
        shortlist |= {"labels": labels.astype(np.int32), "rivals": alternatives, "categories": self.learnt.categories}
        tree = {"merges": self.tree.merges, "information": information_along(self.pairs, self.tree.merges)}
        write_arrays(folder / HEAD, shortlist | tree)
        if self.vectors:
            self.vectors.publish(folder / VECTORS)

    def _categories(self, tokens: Array, words: Array) -> dict[str, object]:
        own = self.learnt.categories[: len(self.items.words)]
        examples = [self.items.words.take(np.flatnonzero(own == c)[:_EXAMPLES]).to_pylist() for c in range(len(tokens))]
        columns = {"category": np.arange(len(tokens), dtype=np.int32), "tokens": tokens, "words": words}
        return columns | {"path": self.tree.paths, "examples": pa.array(examples, pa.list_(pa.string()))}


def _transitions(pairs: Array) -> pa.Table:
    """How often one category's words are followed by another's. Null stands for the sentence boundary."""
    source, target = np.nonzero(pairs)
    sides = [pa.array(side.astype(np.int32), mask=side == len(pairs) - 1) for side in (source, target)]
    counts = pairs[source, target]
    columns = [*sides, counts.astype(np.int64), (counts / pairs.sum(1)[source]).astype(np.float32)]
    return pa.table(columns, ["source", "target", "count", "probability"])
