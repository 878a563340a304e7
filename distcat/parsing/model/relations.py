"""The universal relations of Universal Dependencies."""

import pyarrow as pa
import pyarrow.compute as pc

# The labeller chooses among the first. The last three follow from the tree.
LABELS = (
    *("acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound", "conj", "cop"),
    *("csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat", "iobj", "list", "mark", "nmod"),
    *("nsubj", "nummod", "obj", "obl", "parataxis", "vocative", "xcomp"),
)
RELATIONS = (*LABELS, "root", "punct", "_")
DEP, ROOT, PUNCT, NO_RELATION = map(RELATIONS.index, ("dep", "root", "punct", "_"))
UNLEARNT = ("goeswith", "orphan", "reparandum")  # only a given tree has these
RIGHTWARD = ("appos", "conj", "fixed", "flat", "list")  # whose head always comes first


def without_subtypes(relations: pa.Array) -> pa.Array:
    """Only a given tree has those, as in nmod:poss."""
    return pc.replace_substring_regex(relations, ":.*", "")
