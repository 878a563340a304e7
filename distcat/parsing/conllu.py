"""Trees as CoNLL-U that the validator of Universal Dependencies accepts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.categories.universal.tags import TAGS, likeliest
from distcat.io.conllu import Conllu
from distcat.parsing.model.trees import NO_HEAD, Trees
from distcat.parsing.reading import Passage, TagReader
from distcat.parsing.tagged import Tagged, well_formed
from distcat.text.sentences import SPACE, STRING


def as_conllu(reader: TagReader, passage: Passage, tagged: Tagged, trees: Trees, before: int) -> bytes:
    """`before` is the number of earlier sentences. Of CoNLL-U input, only HEAD and DEPREL are replaced."""
    heads = pa.array(trees.heads, mask=trees.heads == NO_HEAD).cast(STRING).fill_null("_")
    cells, tags = {"head": heads, "deprel": trees.relations}, {"upos": likeliest(tagged.universal)[0]}
    if (tagger := reader.tagger) and tagger.overlay.changes_tags and not {*tagger.overlay.said.tags} <= {*TAGS}:
        tags["xpos"] = tagger.universal_tags(passage.words)[0]  # a person's own
    if conllu := passage.conllu:
        for name, found in tags.items():
            given = conllu.column(name)
            cells[name] = pc.if_else(pc.is_in(given, pa.array(["_", ""], STRING)), found.cast(STRING), given)
        return conllu.with_comments(before).render(cells)
    if tagged.categories is not None:
        tags.setdefault("xpos", pa.array(tagged.categories))
    elif reader.column == "xpos" or not {*tagged.tags.words.to_pylist()} <= {*TAGS}:
        tags["xpos"] = pc.replace_substring_regex(tagged.tags.words, SPACE, "_").take(tagged.tags.ids)
    unspaced = passage.source.unspaced() if passage.source else np.zeros(len(heads), bool)
    return Conllu.from_sentences(well_formed(passage.words), unspaced, before).render(cells | tags)
