"""Lists of words and of trees that draw themselves in a notebook."""

from distcat.parsing.analysis import Word
from distcat.parsing.pages.drawing import drawn

_TREES, _LONGEST = 20, 100


class Tree(list[Word]):
    def _repr_html_(self) -> str:
        return Forest([self])._repr_html_()


class Forest(list[list[Word]]):
    def _repr_html_(self) -> str:
        from distcat.pages.rendering import fragment  # Jinja is slow to import, and parsing does without it

        trees = [tree for tree in self if len(tree) <= _LONGEST][:_TREES]
        note = f"{len(trees)} of {len(self):,} trees are drawn: up to {_TREES}, of up to {_LONGEST} tokens."
        drawings = map(drawn, trees)
        return fragment("parsing/pages/notebook.html", title="", drawings=drawings, note=note * (trees != self))
