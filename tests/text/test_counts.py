from bisect import bisect_left
from collections import Counter
from itertools import pairwise

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from distcat.cluster.items import choose_items, item_candidates
from distcat.store.location import Location
from distcat.text.bigrams import Counts, add_counts, count_bigrams
from distcat.text.repeats import Repeats
from distcat.text.sentences import STRING, Sentences
from distcat.text.shards import write_shard
from distcat.text.strings import search_sorted

words = st.text("abé中😀\uffff", min_size=1, max_size=3)
shards = st.lists(st.lists(st.lists(words, max_size=6), min_size=1, max_size=8), min_size=1, max_size=4)


def as_counter(counts):
    return Counter({(row["left"], row["right"]): row["count"] for row in counts.to_table().to_pylist()})


@given(shards, st.lists(words, max_size=3, unique=True))
def test_counts_split_and_summed_equal_a_plain_count(shards, cuts):
    pieces = [count_bigrams(Sentences.of(shard).sorted()).split(pa.array(sorted(cuts), STRING)) for shard in shards]
    summed = sum((as_counter(add_counts(part)) for part in zip(*pieces, strict=True)), Counter())
    assert summed == Counter(pair for shard in shards for s in shard if s for pair in pairwise(["", *s, ""]))


def test_counts_past_32_bits_are_exact():
    one = count_bigrams(Sentences.of([["a", "a"]]).sorted())
    large = Counts(one.rows, one.columns, one.matrix * (2**60 + 1))
    assert as_counter(Counts.from_table(add_counts([large, large, one]).to_table()))["a", "a"] == 2**61 + 3


@given(st.lists(words, unique=True), st.lists(words))
def test_binary_search(known, queries):
    places, found = search_sorted(pa.array(known := sorted(known), STRING), pa.array(["x", *queries], STRING)[1:])
    assert places.tolist() == [bisect_left(known, query) for query in queries]
    assert found.tolist() == [query in known for query in queries]


def test_a_sample_depends_on_the_sentences_alone(tmp_path):
    sentences = [["w", str(number)] for number in range(4000)]
    shards = [Location.of(tmp_path / name) for name in ("forward", "backward")]
    for shard, step in zip(shards, (1, -1), strict=True):
        write_shard(shard, {"words": Sentences.of(sentences[::step]).sorted()})
    forward, backward = (Repeats().read(shard, high=0.25).to_lists() for shard in shards)
    assert forward == backward[::-1]
    assert 900 < len(forward) < 1100


def test_items_do_not_depend_on_the_partitions():
    vocabulary = pa.table(
        {"word": pa.array([f"w{n:05}ing" for n in range(3000)], STRING), "count": [n % 97 for n in range(3000)]}
    )
    required = pa.array(["w00000ing", "absent"], STRING)
    whole, parts = (
        choose_items([item_candidates(part, 100, required) for part in parts], 100, required)
        for parts in ([vocabulary], [vocabulary[:700], vocabulary[700:]])
    )
    assert whole == parts
    assert whole.words[-1].as_py() == "w00000ing"
    assert whole.of(pa.array(["w00001ing", "Other", ""], STRING)).tolist() == [
        len(whole.words),
        len(whole.words),
        len(whole),
    ]
