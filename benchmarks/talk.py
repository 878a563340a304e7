"""Imitations of transcribed talk, made from treebanks, since the real transcripts may not be fitted on."""

import random
import unicodedata
from collections import Counter, defaultdict
from itertools import accumulate, chain, pairwise

import regex
from synthetic import Treebank, Word

Line = list[tuple[str, ...]]  # the symbols of each word

_OPEN_TAGS = ("NOUN", "PROPN", "VERB", "ADJ")
_UTTERANCES = 7000


def spelt(form: str) -> tuple[str, ...]:
    return tuple(regex.findall(r"\X", unicodedata.normalize("NFC", "".join(form.split()))))


def talk(sentences: Treebank, rng: random.Random, has_frames: bool) -> list[Line]:
    """Short phrases of common words, with no capitals or punctuation."""
    phrases = _phrases(sentences, rng)
    counts = Counter(word.form for word in chain.from_iterable(phrases))
    known = dict(counts.most_common(rng.choice([700, 1500, 3000, 6000])))
    phrases = [phrase for phrase in phrases if phrase and all(word.form in known for word in phrase)]
    lines = [[spelt(word.form) for word in phrase] for phrase in (_in_frames(phrases, rng) if has_frames else phrases)]
    lines = _with_digraphs(lines, rng.choice([0, 5, 12, 25]))
    return _slurred(lines, rng) if rng.random() < 0.25 else lines


def _phrases(sentences: Treebank, rng: random.Random) -> Treebank:
    phrases, pause = [[]], rng.uniform(0.25, 0.7)
    for words in sentences:
        firsts = list(range(len(words)))  # where each word's phrase starts
        for index, word in enumerate(words):
            while word.head >= 0:
                firsts[word.head], word = min(firsts[word.head], index), words[word.head]
        openings = {first for index, first in enumerate(firsts) if first < index or words[index].tag == "VERB"}
        for index, word in enumerate(words):
            is_spoken = regex.fullmatch(r"[\pL\pM]+", word.form)
            if not (index and is_spoken) or (index in openings and rng.random() < pause):
                phrases.append([])
            phrases[-1] += [word._replace(form=word.form.lower())] if is_spoken else []
    return phrases


def _in_frames(phrases: Treebank, rng: random.Random) -> Treebank:
    """People say a few things again and again, with other words in the slots, and often open with a set phrase."""
    fillers = defaultdict(list)
    for word in chain.from_iterable(phrases):
        fillers[word.tag].append(word)
    frames, change, head = [one for one in phrases if len(one) < 9], rng.uniform(0.3, 0.7), rng.choice([5, 15, 50])
    rng.shuffle(frames)
    weights = list(accumulate(min(len(frame), 3) / (rank + head) for rank, frame in enumerate(frames)))

    def filled(word: Word) -> Word:
        return rng.choice(fillers[word.tag]) if rng.random() < change / (1 if word.tag in _OPEN_TAGS else 3) else word

    pairs = Counter(chain.from_iterable(pairwise(word.form for word in phrase) for phrase in phrases)).most_common(30)
    openings = [[frames[0][0]._replace(form=form) for form in pair] for pair, _ in pairs]
    odds = [1 / (rank + 3) for rank in range(len(openings))]
    chosen = rng.choices([[], *openings], [sum(odds) * rng.choice([1, 2, 5]), *odds], k=_UTTERANCES)
    return [[*opening, *map(filled, rng.choices(frames, cum_weights=weights)[0])] for opening in chosen]


def _with_digraphs(lines: list[Line], count: int) -> list[Line]:
    """With one symbol for each of the commonest pairs, as a script of sounds has more symbols and shorter words."""
    words = {word: word for word in chain.from_iterable(lines)}
    for _ in range(count):
        ((first, second), _), *_ = Counter(chain.from_iterable(map(pairwise, words.values()))).most_common(1)
        for word, symbols in words.items():
            words[word] = tuple(f" {' '.join(symbols)} ".replace(f" {first} {second} ", f" {first}{second} ").split())
    return [[words[word] for word in line] for line in lines]


def _slurred(lines: list[Line], rng: random.Random) -> list[Line]:
    """As in a close transcription, a word is not always said the same way."""
    usual = [symbol for line in lines for word in line for symbol in word]
    alike = {symbol: rng.choice(usual) for symbol in sorted(set(usual))}

    def said(word: tuple[str, ...]) -> tuple[str, ...]:
        place, chance = rng.randrange(len(word)), rng.random()
        if chance < 0.15:
            return (*word[:place], alike[word[place]], *word[place + 1 :])
        return word[:-1] if chance < 0.25 and len(word) > 2 else word

    return [list(map(said, line)) for line in lines]
