"""The tag sets that distcat knows, and which words count as punctuation."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from distcat.arrays import Bools
from distcat.parsing.settings import GroupSettings
from distcat.text.sentences import Sentences
from distcat.text.spelling import SYMBOLS, shapes

Groups = dict[str, list[str]]  # a tag may be in several: a pronoun stands for a noun, but heads little
GROUPS = ("noun", "verb", "function", "adposition")

_LEAST_COVERAGE = 0.8
# A tag set comes with a way of drawing trees: only Universal Dependencies hangs an adposition from its noun.
_TAG_SETS = {
    "Universal Dependencies": {
        "noun": "NOUN PROPN PRON",
        "verb": "VERB",
        "function": "ADP AUX CCONJ CONJ DET PART PRON SCONJ",
        "adposition": "",
        "punctuation": "PUNCT",
        "other": "ADJ ADV INTJ NUM SYM X",
    },
    "12 universal": {
        "noun": "NOUN PRON",
        "verb": "VERB",
        "function": "CONJ DET PRON PRT",
        "adposition": "ADP",
        "punctuation": ".",
        "other": "ADJ ADV NUM X",
    },
    "Penn Treebank": {
        "noun": "NN NNS NNP NNPS PRP WP",
        "verb": "MD VB VBD VBG VBN VBP VBZ",
        "function": "CC DT EX PDT POS PRP PRP$ RP TO WDT WP WP$",
        "adposition": "IN",
        "punctuation": ". , : `` '' ( ) -LRB- -RRB- # $ HYPH NFP",
        "other": "ADD AFX CD FW GW JJ JJR JJS LS RB RBR RBS SYM UH WRB",
    },
}
_TAGS = {name: set(" ".join(groups.values()).split()) for name, groups in _TAG_SETS.items()}
_KNOWN = set(chain.from_iterable(_TAGS.values()))
_PUNCTUATION = {tag for groups in _TAG_SETS.values() for tag in groups["punctuation"].split()}


def recognise(counts: Mapping[str, int]) -> tuple[str, Groups] | None:
    """The name and the groups of the tag set that covers the most tokens, if it covers nearly all."""
    covered = {name: sum(counts.get(tag, 0) for tag in tags) for name, tags in _TAGS.items()}
    name = max(covered, key=covered.__getitem__)
    if covered[name] < _LEAST_COVERAGE * sum(counts.values()):
        return None
    return name, {group: _TAG_SETS[name][group].split() for group in GROUPS}


def is_universal(counts: Mapping[str, int]) -> bool:
    """Whether these are the tags of Universal Dependencies."""
    return (recognise(counts) or ("",))[0] == next(iter(_TAG_SETS))


def with_given(groups: Groups, given: GroupSettings) -> Groups:
    """A group that the user gives replaces the automatic one, and its tags leave the other automatic groups."""
    placed = {tag for group in GROUPS for tag in getattr(given, group)}
    return {
        group: list(getattr(given, group)) or [tag for tag in groups.get(group, []) if tag not in placed]
        for group in GROUPS
    }


def is_punctuation(words: Sentences, tags: Sentences, given: GroupSettings) -> Bools:
    """For each token. A known tag decides; under any other, punctuation is what has no letter and no digit."""
    of_words, own = {tag for group in GROUPS for tag in getattr(given, group)}, tags.words.to_pylist()
    marks = (_PUNCTUATION - of_words) | set(given.punctuation)
    is_mark = np.array([tag in marks for tag in own], bool)[tags.ids]
    if any(is_unknown := [tag not in _KNOWN and tag not in of_words for tag in own]):
        is_mark |= (shapes(words.words) & SYMBOLS > 0)[words.ids] & np.array(is_unknown)[tags.ids]
    return is_mark
