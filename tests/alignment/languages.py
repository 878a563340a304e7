"""Two small languages with known links: the second puts adjectives after nouns and verbs last, and has no articles."""

import random

NOUNS = {"dog": "inuko", "cat": "nekomi", "bird": "toriya", "horse": "umaré", "child": "kodo", "farmer": "nouka"}
ADJECTIVES = {"red": "akai", "small": "chisa", "old": "furu", "quiet": "shizu"}
VERBS = {"sees": "miru", "follows": "tsuku", "feeds": "yaru", "hears": "kiku"}
WORDS = NOUNS | ADJECTIVES | VERBS


def sentence_pairs(count, seed=0):
    """Each is the source tokens, the target tokens and the links."""
    choose = random.Random(seed)
    for _ in range(count):
        source, order = [], []
        for noun, adjective in zip(choose.sample([*NOUNS], 2), choose.sample([*ADJECTIVES], 2), strict=True):
            source += [choose.choice([*VERBS])] if source else []
            phrase = [adjective, noun] if choose.random() < 0.5 else [noun]
            source += ["the", *phrase]
            order += map(source.index, reversed(phrase))
        order += [i for i, word in enumerate(source) if word in VERBS]
        yield source, [WORDS[source[i]] for i in order], sorted((i, j) for j, i in enumerate(order))


def bitext_lines(pairs):
    return "".join(f"{' '.join(source)} ||| {' '.join(target)}\n" for source, target, *_ in pairs)


def link_lines(links):
    return "".join(" ".join(f"{i}-{j}" for i, j in line) + "\n" for line in links)


def parallel(folder, pairs):
    files = [folder / "source", folder / "target"]
    for side, file in enumerate(files):
        file.write_text("".join(" ".join(pair[side]) + "\n" for pair in pairs), "utf-8")
    return files
