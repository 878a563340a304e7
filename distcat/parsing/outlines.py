"""Dependency trees drawn as text, with each word under its head."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from distcat.parsing.model.trees import Trees
from distcat.text.sentences import Sentences


def outlined(words: Sentences, trees: Trees) -> bytes:
    """A blank line follows each sentence."""
    forms, heads = words.tokens().to_pylist(), trees.heads.tolist()
    arcs = zip(forms, trees.relations.to_pylist(), strict=True)
    labels = [" ".join(form.split()) + f" ({relation})" * (relation != "_") for form, relation in arcs]
    spans = (slice(start, stop) for start, stop in pairwise(words.offsets.tolist()) if start < stop)
    return "".join("\n".join(outline(labels[span], heads[span])) + "\n\n" for span in spans).encode()


def outline(labels: Sequence[str], heads: Sequence[int]) -> Iterator[str]:
    """The lines of one tree. A word that has no head stands at the margin, as the root does."""
    dependents = defaultdict(list)
    for number, head in enumerate(heads, 1):
        dependents[max(head, 0)].append(number)
    waiting = [(number, "", "") for number in reversed(dependents[0])]  # a tree may be too deep to recurse into
    while waiting:
        number, branch, margin = waiting.pop()
        yield branch + labels[number - 1]
        for place, own in enumerate(reversed(dependents[number])):
            waiting.append((own, margin + "├─ ", margin + "│  ") if place else (own, margin + "└─ ", margin + "   "))
