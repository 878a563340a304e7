"""A small made-up language whose categories are known."""

import random

_STEMS = [
    a + b for a in ("b", "d", "gl", "kr", "m", "pl", "sn", "tr", "v", "z") for b in ("ab", "ek", "im", "op", "ud")
]
WORDS = {
    "DET": ["the", "a", "every", "this"],
    "ADJ": ["big", "small", "red", *(stem + "ous" for stem in _STEMS[:20])],
    "NOUN": ["dog", "cat", "duck", "house", "bird", *(stem + "tion" for stem in _STEMS)],
    "VERB": ["saw", "liked", "duck", "found", *(stem + "ized" for stem in _STEMS[:30])],
    "ADP": ["in", "near", "under"],
    "PUNCT": ["."],
}
CLASSES = len(WORDS)
HEBREW = str.maketrans("abcdefghijklmnopqrstuvwxyz", "אבגדהוזחטיכלמנסעפצקרשתךםןף")  # to write it from the right


def tagged_sentences(count=600, seed=0):
    """Lists of (word, tag). "duck" is both a noun and a verb."""
    chance = random.Random(seed)

    def phrase():
        return ["DET", *["ADJ"] * (chance.random() < 0.4), "NOUN"]

    def word(tag):
        return chance.choices(WORDS[tag], [1 / rank for rank in range(1, len(WORDS[tag]) + 1)])[0]

    shapes = (
        [*phrase(), "VERB", *phrase(), *(["ADP", *phrase()] * (chance.random() < 0.4)), "PUNCT"] for _ in range(count)
    )
    return [[(word(tag), tag) for tag in tags] for tags in shapes]


def toy_sentences(count=600, seed=0):
    return [[word for word, _ in sentence] for sentence in tagged_sentences(count, seed)]


def toy_text(count=600, seed=0):
    return "".join(" ".join(sentence) + "\n" for sentence in toy_sentences(count, seed))


def toy_conllu(count=600, seed=0):
    return "".join(
        "".join(f"{i}\t{word}\t_\t{tag}\t{tag}\t_\t_\t_\t_\t_\n" for i, (word, tag) in enumerate(sentence, 1)) + "\n"
        for sentence in tagged_sentences(count, seed)
    )
