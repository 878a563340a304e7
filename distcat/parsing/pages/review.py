"""`review` for a parser: the page of the categories that it induced, with a view of its trees."""

from pydantic import NonNegativeInt

from distcat.categories.review.corpus import Cursor
from distcat.categories.review.requests import Reply, Review, request
from distcat.errors import UserError
from distcat.pages.rendering import fragment
from distcat.parsing.pages.drawing import drawn
from distcat.parsing.pages.report import order_rows, report_page
from distcat.parsing.parser import Parser
from distcat.store.archive import held
from distcat.store.run import Version

_TREES, _CANDIDATES = 5, 30
_FITTING, _LONGEST = 12, 100  # tokens that fit the page, and that are still drawn


class ReportReview:
    """A parser that was given its tags has none to correct here."""

    def __init__(self, version: Version) -> None:
        self._page = report_page(version, None, None)

    def page(self) -> str:
        return self._page

    def call(self, name: str, body: bytes) -> object:
        raise UserError(f"this page has no request {name}")


class TreeReview(Review):
    TEMPLATE, SCRIPTS = "parsing/pages/review.html", (*Review.SCRIPTS, "parsing/pages/trees.js")

    def __init__(self, version: Version) -> None:
        super().__init__(version.run.folder)
        self._parser = Parser(held(version))

    def page(self, **values: object) -> str:
        return super().page(title=self._parser.version.run.folder.name, order=order_rows(self._parser), **values)

    @request
    def trees(self, word: str, skip: NonNegativeInt) -> Reply:
        """Of short sentences with the word or, without one, any frequent word. `next` is what to skip for more."""
        words = [self._catalogue.entry(word)["word"]] if word else self._words["word"][:1000].to_pylist()
        places = self._corpus.find(words, "", Cursor(), skip + _CANDIDATES + 1)[0][skip:]
        found = dict.fromkeys(tuple(self._corpus.sentence(place)[0]) for place in places[:_CANDIDATES])
        fitting = sorted(found, key=lambda tokens: max(len(tokens), _FITTING))[:_TREES]
        sentences = [tokens for tokens in fitting if len(tokens) <= _LONGEST]
        drawings = map(drawn, self._parser.analyse_sentences(sentences))
        html = fragment("parsing/pages/forest.html", drawings=drawings, flow=self._flow)
        following = skip + _CANDIDATES if len(places) > _CANDIDATES else 0
        return {"html": html, "dir": self._flow, "sentences": sentences, "next": following}
