"""CHAT, the transcripts of CHILDES and TalkBank. Each speaker is a tier, and so is each kind of % line."""

import re
from collections.abc import Iterator
from functools import partial

from distcat.io.blocks import sentence_blocks
from distcat.io.decoding import marked_fields
from distcat.io.pieces import Reading
from distcat.io.tiers import Utterance, is_chosen, reject_file, tier_records

EXTENSIONS, SIGNATURE = ("cha",), re.compile(r"\s*@(?:UTF8|Begin)[ \t]*\n")
_TIER = re.compile(r"(?:\*|(?=%))([^\s:]+):")
_BULLET = re.compile(r"\x15[^\x15]*\x15|•[^•]*•")
_ITEM = re.compile(r"\[[^\[\]]*\]|\+[^\s\[]+|[<>,;]|[^\s<>\[\],;]+")
_RETRACED = re.compile(r"\[(?:/+|/[-?]|e)\]")
_TERMINATOR = re.compile(r"[.?!]|\+\S*[.?!]")
_GLUED_STOP = re.compile(r"(?<=\w)[.?!]$")
# Fillers, fragments and events; words left unsaid; speech not made out; pauses; links between utterances.
_NO_WORD = re.compile(r"&.*|0\D*|(?:xxx|yyy|www)(?:@.*)?|\([\d:.]+\)|\+.*|#+")
# A form's kind, as in doggy@c; repeated sounds; brackets around sounds left out; length, stress, pitch and overlap.
_NO_LETTER = re.compile(r"@.*|↫[^↫]*↫|[⌈⌉⌊⌋]\d?|[():^ˈˌ↑↓⇗↗→↘⇘∞≈≋∙∆∇⁎⁇°◉▁▔☺♋∬Ϋ∮§↻≠‹›“”〔〕]")


def _words(utterance: str) -> list[str]:
    """As said, less what the speaker took back, and with the transcriber's replacements."""
    items, opened, scope = list[str](), list[int](), 0  # a code in brackets applies to the items from `scope` on
    for item in _ITEM.findall(_GLUED_STOP.sub(r" \g<0>", utterance.strip())):
        if item == "<":
            opened.append(len(items))
        elif item == ">":
            scope = opened.pop() if opened else scope
        elif _RETRACED.fullmatch(item):
            del items[scope:]
        elif item.startswith("[: "):
            items[scope:] = item[3:-1].split()
        elif not item.startswith("["):
            scope = len(items)
            items.append(item)
    kept = (item for item in items if _TERMINATOR.fullmatch(item) or not _NO_WORD.fullmatch(item))
    words = [word for item in kept if (word := _NO_LETTER.sub("", item))]
    return [] if all(word in ",‡„" or _TERMINATOR.fullmatch(word) for word in words) else words


def _utterances(reading: Reading) -> Iterator[Utterance]:
    wanted = reading.settings.tier
    speakers = [tier for tier in wanted if not tier.startswith("%")] or ["*"]
    dependents = [tier for tier in wanted if tier.startswith("%")]
    samples, is_speaker_chosen, has_any = dict[str, str](), False, False
    for line, field in marked_fields(reading, "@*%"):
        if field.startswith("@"):
            continue
        if not (found := _TIER.match(field)):
            reading.reject(line, "a line of CHAT starts with @, with *SPEAKER: or with %tier:")
            continue
        tier, content = found[1], _BULLET.sub(" ", field[found.end() :])
        samples.setdefault(tier, content)
        if is_main := not tier.startswith("%"):
            is_speaker_chosen = is_chosen(tier, speakers)
        if is_speaker_chosen and (not dependents if is_main else is_chosen(tier, dependents)):
            has_any = True
            yield Utterance(line, tier, _words(content) if is_main else content.split())
    if not has_any:
        reject_file(reading, wanted, samples)


read_records = partial(tier_records, _utterances)
read_blocks = partial(sentence_blocks, read_records)
