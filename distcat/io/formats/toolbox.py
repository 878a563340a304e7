"""The standard format of Toolbox and Shoebox: fields that start with a backslash and a marker, which is their tier."""

import re
from collections.abc import Iterator
from functools import partial

from distcat.io.blocks import sentence_blocks
from distcat.io.decoding import marked_fields
from distcat.io.pieces import Reading
from distcat.io.tiers import Utterance, is_chosen, reject_file, tier_records

EXTENSIONS, SIGNATURE = ("tbt", "sht", "sfm"), re.compile(r"\s*\\(?:_sh v\d|(?:id .*\s+\\)?ref[ \t])")
OPENING = re.compile(r"\s*(?:\\\w+(?:[ \t][^\n]*)?\n+){3}")
_ENDS = ("ref", "ft")  # a sentence too wide for the page has several fields of each tier before one of these


def _utterances(reading: Reading) -> Iterator[Utterance]:
    wanted = [tier.lstrip("\\") for tier in reading.settings.tier] or ["tx"]
    samples, waiting, record_marker = dict[str, str](), dict[str, list[tuple[int, str]]](), ""

    def finished() -> list[Utterance]:
        done = [Utterance(own[0][0], tier, " ".join(text for _, text in own)) for tier, own in waiting.items()]
        waiting.clear()
        return done

    for line, field in marked_fields(reading, "\\"):
        marker, *words = field[1:].split() or [""]
        if not field.startswith("\\") or marker.startswith("_"):  # the file's header
            continue
        if marker in (record_marker := record_marker or marker, *_ENDS):
            yield from finished()
        if words:
            samples.setdefault(marker, " ".join(words[:10]))
            if is_chosen(marker, wanted):
                waiting.setdefault(marker, []).append((line, " ".join(words)))
    yield from finished()
    if not any(is_chosen(marker, wanted) for marker in samples):
        reject_file(reading, wanted, samples)


read_records = partial(tier_records, _utterances)
read_blocks = partial(sentence_blocks, read_records)
