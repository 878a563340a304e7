"""The abbreviations of a named language, from ICU's data and the Moses toolkit's."""

from functools import cache

from icu4py.breakers import SentenceBreaker

ORDINAL = "#"  # as an abbreviation, any number of one or two digits


@cache
def moses_abbreviations(language: str) -> frozenset[str]:
    from sacremoses.corpus import NonbreakingPrefixes  # slow to import

    prefixes = NonbreakingPrefixes()
    words = prefixes.words(language) if language in prefixes.available_langs else ()
    # Those marked #NUMERIC_ONLY# are short, so a number after them starts no sentence anyway.
    return frozenset(ORDINAL if word.isdigit() else word.removesuffix(".") for word in words if "#" not in word)


def icu_abbreviations(language: str, words: list[str]) -> set[str]:
    """Those of the words that ICU knows. It does not list them, but shows them by not breaking after them."""
    asked = [*words, *(word[1:] for word in words)]
    parts = SentenceBreaker("".join(f"x {word}. Xx\n" for word in asked), f"{language}@ss=standard")
    known = {part[2:-5] for part in parts if part.startswith("x ") and part.endswith(". Xx\n")}
    return {word for word in words if word in known and word[1:] not in known}  # it also matches the ends of words
