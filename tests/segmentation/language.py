"""A made-up language of consonant-vowel syllables, whose words are known."""

import random

VOWELS, CONSONANTS = "aiué", "ptkmnslr"
PENALISED = {"words.length_penalty": 0.5, "train.rounds": 25}


def spaced_lines(count=300, seed=0):
    chance = random.Random(1)
    syllables = [consonant + vowel for consonant in CONSONANTS for vowel in VOWELS]
    words = ["".join(chance.sample(syllables, chance.choice([1, 2, 2, 3]))) for _ in range(30)]
    chance.seed(seed)
    weights = [1 / rank for rank in range(3, len(words) + 3)]
    return [" ".join(chance.choices(words, weights, k=chance.randint(1, 6))) for _ in range(count)]


def spaced_text(count=300, seed=0):
    return "".join(line + "\n" for line in spaced_lines(count, seed))


def phone_text(word_end=" ;eword"):
    """The same lines with two letters to a phone."""
    lines = (" ".join(" ".join(s + "h" for s in word) + word_end for word in line.split()) for line in spaced_lines())
    return "".join(line + "\n" for line in lines)


def model_of(segmenter):
    """The checksum of each of its files."""
    return segmenter.version.manifest.files
