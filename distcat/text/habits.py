"""What a sample of raw text shows of its spelling: abbreviations, the words that open sentences, glottal stops."""

import unicodedata
from collections import Counter

from distcat.text.characters import pattern
from distcat.text.languages import ORDINAL
from distcat.text.settings import TextSettings

APOSTROPHES = "'’‘"
_MOST_OPENERS, _LONGEST = 200, 8
_LEAST_SHARE_DOTTED = 0.8
_MOST_ENDS = 0.35  # of those that a word would show if its stop were like any other
_EVIDENCE_FOR_A_LETTER = 0.6  # a longer word is less likely to be an abbreviation
_LEAST_GLOTTALS = 3

_WORD = r"\w+(?:[-.'’]\w+)*"
_DOTTED = (
    rf"\.(?<=(?<![\w.'’-])([\p{{L}}\p{{M}}]{{1,{_LONGEST}}}|\d+|\w+)\.)(?=(,|\s*\n\s*\n|\s*\Z)|\s+[\p{{Pi}}\"(]?(\w+))"
)
_MID_SENTENCE = r"(?<=[\w,] )\p{Lu}\w*"
_MARKED = rf"(?<![\w{APOSTROPHES}])(?:[{APOSTROPHES}]{_WORD}[{APOSTROPHES}]?|\w++(?:[-'’]\w++)*+[{APOSTROPHES}])(?!\w)"
_AFTER_PUNCTUATION = rf"[{APOSTROPHES}](?<=[.,;!?].)(?!\w)"


def with_habits(settings: TextSettings, sample: str) -> TextSettings:
    """The settings, with what the sample teaches added. Blank lines part its passages."""
    sample = unicodedata.normalize("NFC", sample)
    counts = Counter(pattern(_WORD).findall(sample))
    abbreviations, openers = _abbreviations(sample, counts)
    learnt = {
        "abbreviations": tuple(sorted({*settings.abbreviations, *abbreviations})),
        "openers": tuple(sorted({*settings.openers, *openers})),
        "word_characters": "".join(dict.fromkeys(settings.word_characters + _glottals(sample, counts))),
    }
    return settings.model_copy(update=learnt)


def _abbreviations(sample: str, counts: Counter[str]) -> tuple[list[str], list[str]]:
    """An abbreviation nearly always has its stop, and what follows seldom shows that a sentence has ended.

    The first test is that of Kiss and Strunk's Punkt. The second keeps out the verbs of verb-final languages.
    """
    as_names = Counter(pattern(_MID_SENTENCE).findall(sample))
    dotted, ends, goes_on, openers = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for word, mark, following in pattern(_DOTTED).findall(sample):
        word = ORDINAL if word.isdigit() and len(word) <= 2 else word
        is_opener = following[:1].isupper() and counts[following.lower()] > 2 * as_names[following]
        dotted[word] += 1
        ends[word] += is_opener or (not following and mark != ",")
        goes_on[word] += mark == "," or following[:1].islower()
        openers[following] += is_opener
    usual = ends.total() / max(dotted.total(), 1)
    uses_capitals = goes_on.total() < dotted.total() / 2 or ends.total() > goes_on.total() / 2

    def is_abbreviation(word: str, times: int) -> bool:
        if word != ORDINAL and (len(word) > _LONGEST or pattern(r"\d").search(word)):
            return False
        evidence = usual * times + uses_capitals * goes_on[word]
        return (
            times >= max(2, _LEAST_SHARE_DOTTED * (counts[word] + (word != word.lower()) * _bare(word.lower())))
            and ends[word] <= _MOST_ENDS * usual * times
            and evidence >= _EVIDENCE_FOR_A_LETTER * (6 if word == ORDINAL else max(2, len(word)))
        )

    def _bare(word: str) -> int:
        return counts[word] - dotted[word]

    frequent = sorted(openers, key=lambda word: (-openers[word], word))[:_MOST_OPENERS]
    sure = [word for word in frequent if openers[word] > max(1, 2 * as_names[word])]
    return [word for word, times in dotted.items() if is_abbreviation(word, times)], sure


def _glottals(sample: str, counts: Counter[str]) -> str:
    """The apostrophes that are letters. A quoted word also occurs bare, and its quotes come in pairs."""
    if not any(mark in sample for mark in APOSTROPHES):
        return ""
    marked, folded = Counter(word.lower() for word in pattern(_MARKED).findall(sample)), Counter[str]()
    for word, times in counts.items():
        folded[word.lower()] += times
    marks, loose, unpaired = Counter[str](), len(pattern(_AFTER_PUNCTUATION).findall(sample)), 0
    for word, times in marked.items():
        if folded[word.strip(APOSTROPHES)] >= 2 * times or (word[0] in APOSTROPHES and word[-1] in APOSTROPHES):
            loose += times
        else:
            marks[word[0] if word[0] in APOSTROPHES else word[-1]] += times
            unpaired += (times == 1) * (1 if word[0] in APOSTROPHES else -1)
    evidence = marks.total() - sum(times == 1 and folded[w.strip(APOSTROPHES)] < 2 for w, times in marked.items())
    is_letter = evidence + abs(unpaired) >= max(_LEAST_GLOTTALS, 2 * loose, counts.total() / 200)
    return "".join(mark for mark in APOSTROPHES if is_letter and marks[mark])
