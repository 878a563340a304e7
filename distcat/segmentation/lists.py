"""How a list of words with their counts is told from other text."""

import re

COUNTED = r'^\s*(?:"?(\d{1,12})"?[\s,;]+(\S+)|(\S+?)[\s,;]+"?(\d{1,12})"?)\s*$'  # groups 2 and 3 are the word
HEADER = r"(?i)^(\W*\b(words?|forms?|tokens?|types?|counts?|freq|frequency|n)\b){2}\W*$"
_JUDGED_LINES, _LONGEST_ENTRY = 200, 200


def is_list(start: str, shape: str = COUNTED) -> bool:
    """The first line may be a header, and a few entries may be phrases."""
    lines = [line for line in start.split("\n", _JUDGED_LINES)[:-1] if line.strip()]
    lines = lines[len(lines) > 1 :]
    return sum(len(line) < _LONGEST_ENTRY and bool(re.search(shape, line)) for line in lines) > 0.9 * len(lines)
