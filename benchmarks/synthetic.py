"""New languages from a treebank: other word orders, affixes for function words, other ways of writing.

A few dozen languages are too few to show a model which cues hold everywhere. The idea of reordering treebanks is that
of Wang and Eisner's Galactic Dependencies (2016).
"""

import random
import zlib
from typing import NamedTuple


class Word(NamedTuple):
    form: str
    lemma: str
    tag: str
    head: int  # from 0, or -1
    relation: str


Treebank = list[list[Word]]

_COMPLEMENTS = ("obj", "iobj", "obl", "xcomp", "ccomp", "advcl", "nmod", "acl")
_MARKERS = ("case", "mark", "aux", "cop")
_MODIFIERS = {"nsubj": 0.8, "amod": 0.5, "det": 0.6, "nummod": 0.7, "advmod": 0.7}  # how many languages put it first
_BOUND = {"ADP": 0.25, "AUX": 0.25, "DET": 0.3, "PART": 0.2, "PRON": 0.2, "SCONJ": 0.15, "CCONJ": 0.08}


def sides_of(rng: random.Random) -> dict[str, bool]:
    """Whether each relation's dependent comes before its head. Most follow the language's one direction."""
    is_head_final = rng.random() < 0.5
    odds = dict.fromkeys(_COMPLEMENTS, 0.9 if is_head_final else 0.07)
    odds |= dict.fromkeys(_MARKERS, 0.1 if is_head_final else 0.93) | _MODIFIERS
    return {relation: rng.random() < own for relation, own in odds.items() if rng.random() < 0.85}


def reordered(words: list[Word], sides: dict[str, bool], freedom: float, rng: random.Random) -> list[int]:
    dependents: list[list[int]] = [[] for _ in range(len(words) + 1)]
    for index, word in enumerate(words):
        dependents[word.head].append(index)

    def place(index: int) -> float:
        word = words[index]
        distance = index - word.head
        if word.relation in sides and rng.random() > freedom:
            distance = -abs(distance) if sides[word.relation] else abs(distance)
        is_outermost = word.relation in ("punct", "cc", "conj", "parataxis")
        return distance * (1000 if is_outermost else 3 if word.relation in ("nsubj", "case", "mark") else 1)

    def phrase(head: int) -> list[int]:
        parts = sorted([(0.0, head), *((place(own), own) for own in dependents[head])])
        return [index for _, own in parts for index in ([head] if own == head else phrase(own))]

    return [index for root in dependents[-1] for index in phrase(root)]


def _in_characters(form: str) -> str:
    """As if each three letters were one character."""
    pieces = (form[start : start + 4] for start in range(0, min(len(form), 12), 4))
    return "".join(chr(0x4E00 + zlib.crc32(piece.encode()) % 3000) for piece in pieces)


def invent(treebank: Treebank, seed: int, tokens: int) -> list[list[tuple[str, str]]]:
    """Up to about so many forms and tags, of a language that the seed picks."""
    rng = random.Random(seed)
    sides, freedom = sides_of(rng) if rng.random() < 0.65 else {}, rng.choice((0, 0.05, 0.3))
    bound = {tag: rng.choice(("suffix", "suffix", "prefix", "")) for tag, odds in _BOUND.items() if rng.random() < odds}
    isolating, backwards, caseless, unpunctuated, logographic = (
        rng.random() < odds for odds in (0.25, 0.15, 0.4, 0.1, 0.1)
    )
    start, sentences = rng.randrange(len(treebank)), []
    for words in treebank[start:] + treebank[:start]:
        forms = [word.lemma if isolating and word.lemma not in ("_", "") else word.form for word in words]
        if words[0].tag != "PROPN":
            forms[0] = forms[0].lower()
        heads, gone = {word.head for word in words}, set()
        for index, word in enumerate(words):
            if word.tag in bound and word.head >= 0 and index not in heads:
                affix, how = forms[index].lower()[:3], bound[word.tag]
                forms[word.head] = affix * (how == "prefix") + forms[word.head] + affix * (how == "suffix")
                gone.add(index)
            elif unpunctuated and word.tag == "PUNCT":
                gone.add(index)
        sentence = []
        for index in reordered(words, sides, freedom, rng) if sides else range(len(words)):
            if index not in gone:
                form = forms[index]
                is_capital = not caseless and (form[0].isupper() or not sentence)
                if form[0].isalpha():
                    form = form.lower()[:: -1 if backwards else 1]
                    form = _in_characters(form) if logographic else form.capitalize() if is_capital else form
                sentence.append((form, words[index].tag))
        sentences.append(sentence)
        if (tokens := tokens - len(sentence)) <= 0:
            break
    return sentences
