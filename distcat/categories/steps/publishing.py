"""The files of a new version."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.arrays import Array
from distcat.categories.hmm.features import Template
from distcat.categories.hmm.model import class_bigrams
from distcat.categories.hmm.stored import StoredTagger, learn_guessing
from distcat.categories.segmenters import SEGMENTER
from distcat.categories.steps.attaching import Attached
from distcat.categories.steps.embedding import Vectors
from distcat.categories.steps.exchanging import Exchanged
from distcat.categories.steps.training import Learnt
from distcat.categories.stored import CATEGORIES, HEAD, MODEL, TRANSITIONS, UNIVERSAL, transitions_table
from distcat.categories.universal.stored import StoredTags
from distcat.cluster.items import Items
from distcat.cluster.membership import from_labels
from distcat.cluster.merge import merge_tree, tree_paths
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.ward import describe_classes, information_along, ward_tree
from distcat.job.model import SegmentingModel
from distcat.store.location import Location
from distcat.store.run import LEXICON, VECTORS
from distcat.store.tables import write_arrays, write_table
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
    lexicon: Attached
    items: Items
    counts: Array  # of the items
    learnt: Learnt
    tags: StoredTags
    tree: Tree
    pairs: Array  # category bigrams, with the boundary last
    text: TextSettings
    templates: Mapping[str, Template]
    vectors: Vectors | None
    segmenter: SegmentingModel | None

    def write(self, folder: Location) -> None:
        lexicon = self.lexicon
        rare = np.flatnonzero(lexicon.sample_counts <= np.quantile(lexicon.sample_counts, _RARE_QUANTILE))
        guessing = learn_guessing(lexicon.sample_words.take(rare), lexicon.sample_memberships[rare], self.templates)
        tagger = StoredTagger(self.text.model_dump(), self.learnt.transitions, *lexicon.expected, **guessing)
        labels, alternatives = self.learnt.clusters
        shortlist = {"words": self.items.words, "pools": self.items.pools, "counts": self.counts}
        shortlist |= {"labels": labels.astype(np.int32), "rivals": alternatives, "categories": self.learnt.categories}
        tree = {"merges": self.tree.merges, "information": information_along(self.pairs, self.tree.merges)}
        categories = self._categories(lexicon.tokens, lexicon.words) | lexicon.reasons.columns(self.pairs)
        folder.do(
            partial(lexicon.publish, folder / LEXICON),
            partial(write_arrays, folder / MODEL, vars(tagger)),
            partial(write_arrays, folder / HEAD, shortlist | tree),
            partial(write_table, folder / CATEGORIES, pa.table(categories)),
            partial(write_arrays, folder / UNIVERSAL, self.tags.arrays),
            partial(write_table, folder / TRANSITIONS, transitions_table(self.pairs)),
            *[partial(self.vectors.publish, folder / VECTORS)] if self.vectors else (),
            *[partial((folder / SEGMENTER).write, self.segmenter.as_bytes())] if self.segmenter else (),
        )

    def _categories(self, tokens: Array, words: Array) -> dict[str, object]:
        own = self.learnt.categories[: len(self.items.words)]
        examples = [self.items.words.take(np.flatnonzero(own == c)[:_EXAMPLES]).to_pylist() for c in range(len(tokens))]
        columns = {"category": np.arange(len(tokens), dtype=np.int32), "tokens": tokens, "words": words}
        return columns | {"path": self.tree.paths, "examples": pa.array(examples, pa.list_(pa.string()))}
