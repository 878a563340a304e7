"""Floors a little under today's scores. Refitting the weights, or changing a cue, must keep above them."""

import gzip
import random
from itertools import accumulate

import numpy as np
import pytest

from distcat.categories.metrics import contingency, standard_scores
from distcat.cluster.settings import ClusterSettings
from tests.cluster.shortlists import cluster, shortlist_of

SETTINGS = ClusterSettings(runs=6)


def scores(tagged, classes, settings=SETTINGS):
    shortlist, words = shortlist_of([[word for word, _ in sentence] for sentence in tagged])
    category = dict(zip(words, cluster(shortlist, classes, settings), strict=True))
    found = np.array([category[word] for sentence in tagged for word, _ in sentence])
    tags, gold = np.unique([tag for sentence in tagged for _, tag in sentence], return_inverse=True)
    result = standard_scores(contingency(found, gold, (classes, len(tags))))
    return np.array([result["many_to_one"], result["v_measure"]])


def inflecting_language(is_prefixing, sentences=700):
    """Gender, case and tense cut across its parts of speech, affixes are shared among them, and word order is loose."""
    chance = random.Random(is_prefixing)

    def made_up(syllables):
        return "".join(chance.choice("bdgklmnprstvz") + chance.choice("aeiou") for _ in range(syllables))

    sizes = {"NOUN": 700, "VERB": 250, "ADJ": 200, "ADV": 50, "ADP": 9, "PRON": 6, "DET": 3, "CCONJ": 2}
    stems = {
        tag: [made_up(1 if size < 10 else chance.choice([2, 3])) for _ in range(size)] for tag, size in sizes.items()
    }
    weights = {tag: list(accumulate(1 / (rank + 2) for rank in range(size))) for tag, size in sizes.items()}
    pool = [made_up(1) for _ in range(12)]
    affixes = {tag: chance.sample(pool, 6) for tag in ("NOUN", "VERB", "ADJ", "DET")}

    def word(tag, form=0, gender=0):
        number = chance.choices(range(sizes[tag]), cum_weights=weights[tag])[0]
        stem = stems[tag][number - number % 2 + gender if tag == "NOUN" else number]
        affix = affixes[tag][(2 * form + gender) % 6] if tag in affixes else ""
        return (affix + stem if is_prefixing else stem + affix), tag

    def maybe(share, *words):
        return list(words) if chance.random() < share else []

    def phrase(case):
        gender = chance.randrange(2)
        core = [word("NOUN", case, gender), *maybe(0.4, word("ADJ", case, gender))]
        return maybe(0.2, word("PRON")) or maybe(0.4, word("DET", case, gender)) + chance.sample(core, len(core))

    def clause():
        verb = [word("VERB", chance.randrange(3), chance.randrange(2))]
        parts = [phrase(0), verb, maybe(0.7, *phrase(1)), maybe(0.6, word("ADP"), *phrase(2)), maybe(0.4, word("ADV"))]
        return [token for part in (chance.sample(parts, 5) if chance.random() < 0.4 else parts) for token in part]

    return [
        [*clause(), *maybe(0.4, (",", "PUNCT"), word("CCONJ"), *clause()), (".", "PUNCT")] for _ in range(sentences)
    ]


@pytest.mark.parametrize(("is_prefixing", "floors"), [(False, (96, 87)), (True, (88, 77))])
def test_an_inflecting_language_keeps_its_accuracy_and_gains_by_placing(is_prefixing, floors):
    tagged = inflecting_language(is_prefixing)
    placed, unplaced = scores(tagged, 12), scores(tagged, 12, ClusterSettings(runs=6, place_words=False))
    assert (placed > floors).all()
    assert (placed > unplaced + 1).all()


@pytest.mark.parametrize(
    ("names", "column", "classes", "floors"),
    [
        (["ud/ar-pud", "ud/myv-jr", "ud/sr-set", "ud/yue-hk", "ud/ee-masakhane"], 3, 17, (74.5, 61)),
        (["wsj-sample"], 4, 45, (82.5, 75.5)),
    ],
)
def test_treebanks_keep_their_accuracy(data_folder, names, column, classes, floors):
    def read(name):
        with gzip.open(data_folder / f"{name}.conllu.gz", "rt", encoding="utf-8") as file:
            blocks = [[line.split("\t") for line in block.split("\n")] for block in file.read().strip().split("\n\n")]
        return [[(row[1], row[column]) for row in rows if row[0].isdigit()] for rows in blocks]

    found = np.mean([scores(read(name), classes) for name in names], 0)
    assert (found > floors).all()
