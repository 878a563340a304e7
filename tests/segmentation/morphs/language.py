"""A made-up language whose morphs are known."""

import random

PREFIXES, NUMBERS, CASES = ["vu", "zé"], ["lar", "mik"], ["da", "yin", "so"]


def split_words(count=500, seed=0):
    """Distinct words, as lists of morphs."""
    chance = random.Random(1)
    stems = [
        "".join(
            chance.choice(own)
            for own in ("ptkbgsnrh", "aeiou", "ptkbgsnrh", "aeiou", "ptkbgfh")[: chance.choice([3, 5])]
        )
        for _ in range(90)
    ]
    chance.seed(seed)
    words = {}
    while len(words) < count:
        slots = [*PREFIXES, "", "", ""], stems, [*NUMBERS, "", ""], [*CASES, ""]
        morphs = [morph for morph in map(chance.choice, slots) if morph]
        words["".join(morphs)] = morphs
    return list(words.values())


SPLIT = split_words()
WORDS = ["".join(morphs) for morphs in SPLIT]
UNSEEN = [morphs for morphs in split_words(200, seed=2) if "".join(morphs) not in WORDS]


def lines_of(items):
    return "".join(f"{item}\n" for item in items)


def printed(model, files=None, **options):
    return b"".join(model.segment_files(files, **options)).decode()
