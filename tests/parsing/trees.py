"""Trees by brute force, and a small treebank from a grammar that we know."""

import random
from itertools import product

import numpy as np

from distcat.parsing.model.trees import Trees
from distcat.parsing.reading import TagReader
from distcat.parsing.settings import GroupSettings, SplittingSettings
from distcat.text.sentences import Sentences


def ancestors(heads, word):
    chain = []
    while word and len(chain) <= len(heads):
        chain.append(word := heads[word - 1])
    return chain


def is_projective_tree(heads):
    words = range(1, len(heads) + 1)
    if list(heads).count(0) != 1 or any(ancestors(heads, word)[-1] != 0 for word in words):
        return False
    spans = ((head, range(min(word, head) + 1, max(word, head))) for word, head in zip(words, heads, strict=True))
    return all(head in ancestors(heads, between) for head, span in spans for between in span)


def projective_trees(length):
    return [heads for heads in product(range(length + 1), repeat=length) if is_projective_tree(heads)]


WORDS = {
    "DET": ("DT", "the a every"),
    "ADJ": ("JJ", "old small green quiet clever tired young hungry"),
    "NOUN": ("NN", "dog cat fox child farmer river garden letter teacher bird window apple horse boat"),
    "VERB": ("VBZ", "sees likes finds follows paints hears carries watches"),
    "ADP": ("IN", "near under behind"),
    "PUNCT": (".", "."),
}


def treebank(sentences, seed=0):
    """CoNLL-U for: noun phrase, verb, perhaps an object, perhaps a place, full stop."""
    chance, blocks = random.Random(seed), []

    def phrase(rows, verb, opening=()):
        tags = [*opening, *["DET"] * (chance.random() < 0.8), *["ADJ"] * (chance.random() < 0.4)]
        rows += [(tag, len(rows) + len(tags) + 1) for tag in tags] + [("NOUN", verb)]

    for _ in range(sentences):
        rows = []
        phrase(rows, None)
        verb = len(rows) + 1
        rows[-1:] = [("NOUN", verb), ("VERB", 0)]
        for opening in [()] * (chance.random() < 0.7) + [("ADP",)] * (chance.random() < 0.4):
            phrase(rows, verb, opening)
        lines = (
            f"{number}\t{chance.choice(WORDS[tag][1].split())}\t_\t{tag}\t{WORDS[tag][0]}\t_\t{head}\tgold\t_\t_\n"
            for number, (tag, head) in enumerate([*rows, ("PUNCT", verb)], 1)
        )
        blocks.append("".join(lines) + "\n")
    return "".join(blocks)


def rows_in(conllu):
    """The cells of each sentence's words."""
    blocks = ([line.split("\t") for line in block.split("\n")] for block in conllu.strip("\n").split("\n\n"))
    return [[row for row in block if row[0].isdigit()] for block in blocks]


def heads_in(conllu):
    return [[int(row[6]) for row in sentence] for sentence in rows_in(conllu)]


def with_cells(conllu, value, *columns):
    rows = (line.split("\t") for line in conllu.split("\n"))
    return "\n".join("\t".join(value if n in columns else cell for n, cell in enumerate(row)) for row in rows)


def analysed(*sentences):
    """The tags and the trees of sentences whose tokens are written word/UPOS/head/relation."""
    tokens = [[token.split("/") for token in sentence.split()] for sentence in sentences]
    words, tags, heads, relations = (Sentences.of([[one[part] for one in own] for own in tokens]) for part in range(4))
    tagged = TagReader("upos", GroupSettings(), SplittingSettings()).tagged(words, tags)
    return tagged, Trees(np.array(heads.tokens().to_pylist(), int), relations.tokens(), tagged.is_mark)
