"""Made-up languages whose morphs are known, for fitting the prior on boundaries.

Each draws its own sounds, script, roots and templates of affixes, from ranges as wide as those of real languages.
"""

import random
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import accumulate
from math import exp, log
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
VOWELS, CONSONANTS = "aeiouyäöü", "tnkslrmpdvhgbjzcfwqxčšžřðþ"


class Chance(random.Random):
    def between(self, least: float, most: float) -> float:
        """Evenly on a logarithmic scale."""
        return exp(self.uniform(log(least), log(most)))

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def zipf(self, items: Iterable[Item], skew: float = 1) -> "Choice[Item]":
        items = list(items)
        return Choice(self, items, [(rank + 2) ** -skew for rank in range(len(items))])


class Choice(Generic[Item]):
    def __init__(self, chance: Chance, items: list[Item], weights: list[float]) -> None:
        total = sum(weights)
        self.chance, self.items, self.weights = chance, items, [weight / total for weight in weights]
        self._sums, self._leanings = list(accumulate(self.weights)), dict[Hashable, Choice[Item]]()

    def __call__(self) -> Item:
        return self.chance.choices(self.items, cum_weights=self._sums)[0]

    def varied(self, spread: float) -> "Choice[Item]":
        return Choice(self.chance, self.items, [weight * exp(self.chance.gauss(0, spread)) for weight in self.weights])

    def after(self, context: Hashable, spread: float) -> Item:
        """Each context has weights of its own."""
        if context not in self._leanings:
            self._leanings[context] = self.varied(spread)
        return self._leanings[context]()

    def mixed(self, other: "Choice[Item]", share: float) -> "Choice[Item]":
        weights = [weight * (1 - share) for weight in self.weights] + [weight * share for weight in other.weights]
        return Choice(self.chance, self.items + other.items, weights)


class Sounds:
    """Clusters of consonants and of vowels take turns, and each leans on the one before."""

    def __init__(self, chance: Chance) -> None:
        def with_pairs(first: Choice[str], second: Choice[str], share: float, count: int) -> Choice[str]:
            pairs = ((own := first()) + (own if chance.happens(0.15) else second()) for _ in range(count))
            return second.varied(0.5).mixed(chance.zipf(pairs), share)

        self.chance, self.vowels, letters = chance, VOWELS[: chance.randint(3, 9)], CONSONANTS[: chance.randint(10, 26)]
        digraphs = [
            chance.choice(letters) + chance.choice(letters[-3:]) for _ in range(chance.choice([0, 0, 2, 5, 12]))
        ]
        consonants = sorted([*letters, *digraphs], key=lambda own: letters.index(own[0]) + chance.gauss(0, 5))
        self.consonant = chance.zipf(consonants, chance.uniform(0.7, 1.3))
        self.vowel = chance.zipf(self.vowels, chance.uniform(0.7, 1.6))
        clusters, coda = chance.uniform(0.02, 0.5), self.consonant.varied(1.2)
        self.onset = with_pairs(self.consonant.varied(1.5), self.consonant, clusters * chance.random(), 20)
        self.medial = with_pairs(coda, self.consonant, clusters, 60)
        self.final = with_pairs(coda, self.consonant, clusters * chance.random(), 20)
        self.nucleus = with_pairs(self.vowel, self.vowel, chance.between(0.01, 0.35), 10)
        self.spread, self.bare_starts = chance.uniform(0.5, 1.6), chance.uniform(0.03, 0.35)
        self.closed, self.last_vowel = chance.betavariate(0.9, 0.55), self.vowel.varied(1.2)
        self.in_affixes = self.consonant.varied(0.9)

    def root(self, syllables: int) -> str:
        parts = ["" if self.chance.happens(self.bare_starts) else self.onset()]
        for left in reversed(range(syllables)):
            if not (left or self.chance.happens(self.closed)):
                return "".join(parts) + self.last_vowel.after(parts[-1][-1:], self.spread)
            parts.append(self.nucleus.after(parts[-1][-1:], self.spread))
            parts.append((self.medial if left else self.final).after(parts[-1], self.spread))
        return "".join(parts)

    def affix(self, length: int, starts_with_vowel: bool) -> str:
        def sound(place: int) -> str:
            if starts_with_vowel != bool(place % 2):
                return self.vowel()
            return (self.medial if 0 < place < length - 1 or self.chance.happens(0.08) else self.in_affixes)()

        return "".join(map(sound, range(length)))


Slot = Callable[[Hashable], str]  # from what comes before to an affix, or to nothing


class WordClass(NamedTuple):
    ranks: Choice[int]
    lexemes: dict[int, list[str]]  # each is made when it is first used
    deriving: list[list[Slot]]  # the prefixes' and the suffixes', from the root outwards
    inflecting: list[list[Slot]]


class Language:
    def __init__(self, chance: Chance, size: int) -> None:
        self.chance, self.sounds = chance, (sounds := Sounds(chance))
        richness = chance.between(1, 6.5)
        # Where words have many morphs, those are short.
        self.affix_length = chance.uniform(1.6, 2.8) - 0.35 * log(richness)
        self.syllables = chance.uniform(1.15, 2.3) - 0.15 * log(richness)
        self.compounding, self.loans = chance.between(0.01, 0.55), chance.between(0.01, 0.15)
        self.harmony = dict(zip(sounds.vowels[::2], sounds.vowels[1::2], strict=False)) if chance.happens(0.35) else {}
        self.smoothness, self.buffer = chance.random() ** 0.7, chance.choice(["", "", sounds.consonant()])
        self.dependence = chance.uniform(0.6, 2.6)
        lexemes = size * chance.between(0.3, 12) * (size / 1500) ** -0.5
        self.root_ranks = chance.zipf(range(round(lexemes * chance.between(0.1, 3)) + 50), chance.uniform(0.4, 0.9))
        self.roots, self.slots = dict[int, str](), dict[Hashable, Slot]()
        # The remains of old affixes, which now are parts of roots.
        self.relics = [
            chance.zipf(sounds.affix(chance.choice([1, 2, 2, 3]), own) for _ in range(40)) for own in (False, True)
        ]
        self.fossilised = chance.uniform(0, 0.6) / richness
        prefixing, skew = chance.choice([0, 0.03, 0.15, 0.3, 0.5, 0.7]), chance.uniform(0.4, 1)
        sides, derived = (richness * prefixing * 1.3, max(0.9, richness * (1 - prefixing))), chance.uniform(0.15, 0.6)
        self.classes = chance.zipf(
            WordClass(
                chance.zipf(range(round(lexemes / 3) + 20), skew),
                {},
                [self._template(side, True, mean * derived) for side, mean in enumerate(sides)],
                [self._template(side, False, mean * (1 - derived)) for side, mean in enumerate(sides)],
            )
            for _ in range(chance.randint(2, 4))
        )

    def _template(self, is_suffix: int, derives: bool, mean: float) -> list[Slot]:
        """Word classes share some of their slots."""
        count = int(mean * self.chance.between(0.6, 1.6) + self.chance.random())
        keys = [(is_suffix, derives, place) for place in range(count, 0, -1)]
        for key in keys:
            if key not in self.slots or self.chance.happens(0.55):
                self.slots[key] = self._slot(is_suffix, derives)
        return [self.slots[key] for key in keys]

    def _slot(self, is_suffix: int, derives: bool) -> Slot:
        chance, closed = self.chance, self.sounds.closed
        size = round(chance.between(5, 45) if derives else chance.between(1.5, 16))
        mean = (self.affix_length + 0.3 * derives) * chance.between(0.6, 1.4)
        vowel_first = chance.betavariate(*((0.2 + 1.5 * closed, 1.7 - 1.5 * closed) if is_suffix else (0.5, 1.5)))
        filled = chance.uniform(0.15, 0.8) if derives else min(0.99, chance.between(0.2, 1.4))
        if chance.happens(0.15):  # a theme vowel, or a consonant for person or class
            size, mean, vowel_first, filled = chance.randint(3, 8), 1, chance.choice([0.1, 0.9, 0.9]), filled**0.5
        lengths = [max(1, min(5, round(chance.gauss(mean, 0.4 * mean)))) for _ in range(size)]
        lengths.sort(key=lambda length: length + chance.gauss(0, 1.2))
        affixes = [self.sounds.affix(length, chance.happens(vowel_first)) for length in lengths]
        choice = chance.zipf([""]).mixed(chance.zipf(affixes, chance.uniform(0.8, 1.6)), filled)
        spread = self.dependence * chance.uniform(0.4, 1.3)
        return lambda before: choice.after(before, spread)

    def _root(self) -> str:
        chance = self.chance
        if chance.happens(self.loans):
            return self.sounds.root(chance.randint(2, 4))
        if (rank := self.root_ranks()) not in self.roots:
            mean = self.syllables * (0.7 + 0.05 * log(rank + 1))
            start, end = (relic() * chance.happens(self.fossilised) for relic in self.relics)
            self.roots[rank] = (
                start + self.sounds.root(max(1, round(chance.gauss(mean, 0.35 * mean)) - bool(start or end))) + end
            )
        return self.roots[rank]

    def _lexeme(self, kind: WordClass, rank: int) -> list[str]:
        if self.chance.happens(8 / (rank + 10)):  # the commonest are mostly bare roots
            return [self._root()]
        morphs = self._with_affixes([self._root()], kind.deriving)
        while self.chance.happens(self.compounding * 0.5 ** (sum(map(len, morphs)) // 6)):
            other = self.classes()
            links = other.inflecting[1][:1] * self.chance.happens(0.3)
            morphs = self._with_affixes([self._root()], [[], other.deriving[1][:1] + links]) + morphs
        return morphs

    def word(self) -> list[str]:
        chance, kind = self.chance, self.classes()
        if (rank := kind.ranks()) not in kind.lexemes:
            kind.lexemes[rank] = self._lexeme(kind, rank)
        *morphs, last = kind.lexemes[rank]
        if len(last) > 2 and chance.happens(0.05):  # the stem alternates
            sounds = self.sounds.vowel if last[-1] in VOWELS else self.sounds.consonant
            last = last[:-1] + sounds.after(last[-1], 3)
        return self._with_affixes([*morphs, last], kind.inflecting)

    def _with_affixes(self, morphs: list[str], slots: list[list[Slot]]) -> list[str]:
        morphs, declension = list(morphs), len(morphs[-1]) * ord(morphs[-1][-1]) % 3
        for is_suffix in (1, 0):
            before: Hashable = declension
            for slot in slots[is_suffix]:
                if affix := slot(before):
                    before = affix
                    morphs = (
                        [*morphs, self._suffix(morphs, affix)] if is_suffix else [self._prefix(morphs, affix), *morphs]
                    )
                    morphs = list(filter(None, morphs))
        return morphs

    def _adapts(self, affix: str) -> bool:
        return (7 * ord(affix[0]) + 3 * ord(affix[-1]) + len(affix)) % 10 < 10 * self.smoothness

    def _prefix(self, morphs: list[str], prefix: str) -> str:
        return prefix[:-1] if prefix[-1] in VOWELS and morphs[0][0] in VOWELS and self._adapts(prefix) else prefix

    def _suffix(self, morphs: list[str], suffix: str) -> str:
        """With the stem's kind of vowels, and with no clash of two vowels or of three consonants."""
        word, adapts = "".join(morphs), self._adapts(suffix)
        is_front = word.rstrip(CONSONANTS)[-1:] in self.harmony.values()
        changes = self.harmony if is_front else {front: back for back, front in self.harmony.items()}
        suffix = "".join(changes.get(sound, sound) for sound in suffix)
        if adapts and word[-1] in VOWELS and suffix[0] in VOWELS:
            return self.buffer + suffix if self.buffer else suffix[1:]
        return VOWELS[0] + suffix if adapts and not {*VOWELS} & {word[-1], *suffix[:2]} else suffix


def in_syllables(morphs: list[str]) -> list[str]:
    """With one sign for a consonant and the vowel after it. A boundary inside a sign moves to its end."""
    signs: list[list[str]] = []
    for morph in morphs:
        if signs and signs[-1][-1][-1] not in VOWELS and morph[0] in VOWELS:
            signs[-1][-1], morph = signs[-1][-1] + morph[0], morph[1:]
        signs += [re.findall(f"[^{VOWELS}]?[{VOWELS}]|.", morph)] * bool(morph)
    number = (VOWELS + CONSONANTS).index
    return ["".join(chr(0x4E00 + 40 * number(sign[0]) + number(sign[-1])) for sign in own) for own in signs]


def without_vowels(morphs: list[str]) -> list[str]:
    """As in an abjad, most are not written."""
    return [own for morph in morphs if (own := re.sub("[aeiy]", "", morph))]


def made_up(seed: int, size: int) -> list[tuple[list[str], int]]:
    """The morphs of up to so many distinct words, and each one's count."""
    chance, words, counts = Chance(seed), dict[str, list[str]](), Counter[str]()
    language, written = (
        Language(chance, size),
        {3: in_syllables, 7: without_vowels, 11: in_syllables}.get(seed % 16, list),
    )
    is_text = seed % 3 == 0  # any other is a list
    particles = chance.zipf(language.sounds.root(1 + (rank > 15 and chance.happens(0.4))) for rank in range(size // 20))
    for _ in range(10 * size):
        morphs = written([particles()] if is_text and chance.happens(0.45) else language.word())
        if 0 < len(word := "".join(morphs)) <= 40:
            words.setdefault(word, morphs)
            counts[word] += 1
        if len(words) == size:
            break
    given = [counts[word] if is_text else 1 for word in words]
    if seed % 6 == 1:  # counts that say nothing
        given = [int(1 / (1 - chance.random())) for _ in words]
    return list(zip(words.values(), given, strict=True))
