"""From a user's file of seed words to items of the shortlist."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints
from distcat.categories.answers.records import checked_name
from distcat.categories.settings import CategorySettings
from distcat.cluster.items import Items
from distcat.cluster.seeding import Seeds
from distcat.errors import UserError
from distcat.io.pairs import read_pairs
from distcat.io.source import PathLike
from distcat.progress import warn
from distcat.text.sentences import STRING, places_among

_ENOUGH_SEEDS, _ENOUGH_SHARE = 5, 0.2  # of the tokens of their category


def read_seeds(path: PathLike | None, settings: CategorySettings) -> dict[str, str]:
    """Each seed word's category name."""
    if path is None:
        return {}
    if settings.start != "consensus" or not settings.hmm.candidates:
        raise UserError(
            "seeds need start = 'consensus' and hmm.candidates above 0, as the default and fast presets have"
        )
    seeds: dict[str, str] = {}
    for word, name in read_pairs(path, settings.input, "word, tab, category name"):
        word = pc.utf8_lower(word).as_py() if settings.text.fold_case else word
        if seeds.setdefault(word, name) != name:
            raise UserError(f"{path}: {word!r} is given as both {seeds[word]} and {name}; a seed has one category")
        try:
            checked_name(name)
        except UserError as error:
            raise UserError(f"{path}, seed {word!r}: {error}") from None
    if (names := len(set(seeds.values()))) > settings.classes:
        raise UserError(f"{path} names {names} categories, more than the {settings.classes} classes asked for")
    return dict(sorted(seeds.items()))


def place_seeds(seeds: dict[str, str], items: Items, numbers: dict[str, int] | None) -> Seeds:
    """`numbers` are the names' categories in the last version, if this run carries them on."""
    places = pc.index_in(pa.array(seeds, STRING), items.words).to_pylist()
    present = {place: name for place, name in zip(places, seeds.values(), strict=True) if place is not None}
    if absent := [word for word, place in zip(seeds, places, strict=True) if place is None]:
        if not present:
            raise UserError(f"none of the seed words is in the corpus; the first is {absent[0]!r}")
        warn(f"{len(absent)} seed words are not in the corpus, and have no effect: {', '.join(absent[:10])}")
    if numbers is None:
        numbers = {name: number for number, name in enumerate(sorted(set(present.values())))}
    return Seeds(numbers, np.array(list(present), int), np.array([numbers[name] for name in present.values()], int))


def warn_of_few_seeds(seeds: dict[str, str], items: Items, counts: Ints, categories: Ints) -> None:
    """A few words cannot vouch for a large category, so the user is shown which words have got the name."""
    places = places_among(pa.array(seeds, STRING), items.words)
    for name in sorted(set(seeds.values())):
        if 0 < len(own := places[(np.array(list(seeds.values())) == name) & (places >= 0)]) < _ENOUGH_SEEDS:
            members = np.flatnonzero(categories == categories[own[0]])
            if counts[own].sum() < _ENOUGH_SHARE * counts[members].sum():
                words = " ".join(items.words.take(members[members < len(items.words)][:10]).to_pylist())
                warn(f"The name {name} rests on few seeds. Check that it suits its category's words: {words}")
