"""What the page can ask for, and change. Each public method is a request, whose body names its arguments."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import Field, PositiveInt, TypeAdapter, ValidationError, validate_call

from distcat.categories.answers.teacher import Answer, Teacher
from distcat.categories.lexicon.descriptions import merged_transitions
from distcat.categories.lexicon.report.figures import dendrogram
from distcat.categories.lexicon.rows import most_frequent
from distcat.categories.pages import content
from distcat.categories.pages.rendering import fragment, page
from distcat.categories.review.catalogue import Catalogue
from distcat.categories.review.corpus import WIDTH, Corpus, Cursor, Place
from distcat.categories.stored import HEAD
from distcat.errors import UserError
from distcat.pages.rendering import direction, shown
from distcat.store.run import LEXICON, RunPath
from distcat.store.tables import read_arrays

Reply = dict[str, Any]
Word = Annotated[str, Field(min_length=1)]
Method = TypeVar("Method", bound=Callable[..., object])
REQUESTS: dict[str, Callable[..., object]] = {}
_PARTS = ("page", "questions", "categories", "concordance", "answers")
_ARGUMENTS = TypeAdapter(dict[str, Any])
_START = Cursor()
_BATCH = 10
_SENTENCE_WIDTH = 30  # tokens on each side of a question's word
_CONCORDANCE_WORDS = 5000  # of a category
_LISTED_ANSWERS = 1000
_SAYINGS = {  # every other part is the user's text
    "token": ["", "word", " is ", "tag", " in one sentence"],
    "word": ["", "word", " is ", "tag", " everywhere"],
    "name": ["Category ", "category", " is named ", "tag"],
    "move": ["", "word", " is moved to category ", "category"],
    "merge": ["Category ", "category", " is merged into ", "into"],
    "split": ["Category ", "category", " is split off, with ", "words"],
    "projection": ["Tags were projected from ", "tag"],
    "tags": ["The tag set is ", "words"],
}


def request(method: Method) -> Method:
    REQUESTS[method.__name__] = validate_call(method)
    return method


class Review:
    TEMPLATE = "categories/review/page.html"
    SCRIPTS: tuple[str, ...] = tuple(f"categories/review/{name}.js" for name in _PARTS)

    def __init__(self, run: RunPath) -> None:
        self._teacher = Teacher(run)
        self._version = self._teacher.version
        self._catalogue, self._corpus = Catalogue(self._version), Corpus(self._version)
        self._tree = dendrogram(read_arrays(self._version.file(HEAD))["merges"])
        self._words = most_frequent(self._version.file(LEXICON), content.SEARCHABLE_WORDS, ["word", "count"])
        self._flow = content.corpus_direction(self._words)

    def call(self, name: str, body: bytes) -> object:
        if not hasattr(self, name):
            raise UserError(f"this page has no request {name}")
        try:
            return REQUESTS[name](self, **_ARGUMENTS.validate_json(body))
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(f"{'.'.join(map(str, (name, *fault['loc'])))}: {fault['msg']}") from None

    def page(self, **values: object) -> str:
        data = {
            "labels": content.labels(self._catalogue.categories()),
            "order": self._tree.order,
            "splits": self._tree.splits,
            "words": _word_rows(self._words.to_pylist()),
            "isWhole": len(self._words) == self._version.facts.words,
            "tags": self._teacher.tags,
        }
        values.setdefault("title", self._version.run.folder.name)
        return page(self.TEMPLATE, self.SCRIPTS, manifest=self._version.manifest, data=data, **values)

    @request
    def progress(self) -> Reply:
        return {**self._teacher.progress(), "tags": self._teacher.tags}

    @request
    def questions(self, skip: list[str]) -> list[Reply]:
        asked = self._teacher.ask(_BATCH, skip=skip)
        return [{"question": one, "line": self._line(one["tokens"], one["index"], _SENTENCE_WIDTH)} for one in asked]

    @request
    def categories(self) -> Reply:
        categories = self._catalogue.categories()
        html = fragment("categories/review/list.html", categories=categories, flow=self._flow)
        return {"labels": content.labels(categories), "html": html}

    @request
    def category(self, category: int, limit: PositiveInt) -> Reply:
        own, words = self._catalogue.describe(category), self._catalogue.members(category, limit)
        values = {"categories": self._catalogue.categories(), "tokens": self._version.facts.tokens, "flow": self._flow}
        return {
            "html": fragment("categories/review/card.html", category=own, **values),
            "words": _word_rows(words),
            "total": own["words"],
            "dir": direction(own["examples"], self._flow),
        }

    @request
    def transitions(self) -> list[list[list[int]]]:
        return content.transition_rows(merged_transitions(self._version), self._tree.order)

    @request
    def lines(
        self,
        limit: Annotated[int, Field(gt=0, le=1000)],
        word: Word | None = None,
        category: int = 0,
        near: str = "",
        start: Cursor = _START,
    ) -> Reply:
        """Of the word or, without one, of the category's words."""
        words, subject = self._subject(word, category)
        limit = min(limit, subject["total"])
        places, cursor = self._corpus.find(words, near, start, limit)
        return subject | {"lines": self._tagged(places), "next": cursor}

    @request
    def retag(self, places: list[Place], word: Word | None = None, category: int = 0) -> Reply:
        """Lines that the page already shows, as they are after a change."""
        return self._subject(word, category)[1] | {"lines": self._tagged(places)}

    def _subject(self, word: str | None, category: int) -> tuple[list[str], Reply]:
        if word is None:
            rows = self._catalogue.members(category, _CONCORDANCE_WORDS)
            return [row["word"] for row in rows], {"category": category, "total": sum(row["count"] for row in rows)}
        row = self._catalogue.entry(word)
        return [row["word"]], {"shown": shown(row["word"]), "category": row["category"], "total": row["count"]}

    def _tagged(self, places: list[Place]) -> list[Reply]:
        found = [self._corpus.sentence(place) for place in places]
        tagged, lines = self._teacher.tag([tokens for tokens, _ in found]), []
        for place, (tokens, index), tags in zip(places, found, tagged, strict=True):
            category, tag, probability = tags[index]
            line = {"place": place, "word": tokens[index], "category": category, "tag": tag, "probability": probability}
            lines.append(line | self._line(tokens, index, WIDTH))
        return lines

    def _line(self, tokens: list[str], index: int, width: int) -> Reply:
        left, right = tokens[max(index - width, 0) : index], tokens[index + 1 : index + 1 + width]
        return {
            "left": ["…"] * (index > width) + [*map(shown, left)],
            "shown": shown(tokens[index]),
            "right": [*map(shown, right)] + ["…"] * (len(tokens) > index + 1 + width),
            "dir": direction([*left, tokens[index], *right], self._flow),
        }

    @request
    def answers(self) -> Reply:
        answers = self._teacher.answers()
        return {"answers": [_listed(answer) for answer in answers[::-1][:_LISTED_ANSWERS]], "total": len(answers)}

    @request
    def export(self) -> str:
        return b"".join(self._teacher.export()).decode()

    # Changes. Each is on disk when it returns.

    @request
    def tag_token(self, tokens: list[str], index: int, tag: Word) -> Reply:
        return _saved(self._teacher.teach([{"tokens": tokens, "index": index, "tag": tag}]))

    @request
    def tag_line(self, place: Place, tag: Word) -> Reply:
        return self.tag_token(*self._corpus.sentence(place), tag)

    @request
    def tag_word(self, word: str, tag: Word) -> Reply:
        return _saved(self._teacher.teach([{"word": word, "tag": tag}]))

    @request
    def move(self, words: list[str], category: int) -> Reply:
        return _saved(self._teacher.move(words, category))

    @request
    def merge(self, category: int, into: int) -> Reply:
        return _saved(self._teacher.merge(category, into)) | {"category": into}

    @request
    def split(self, category: int, words: list[str]) -> Reply:
        saved = _saved(self._teacher.split(category, words))
        return saved | {"category": self._catalogue.entry(words[0])["category"]}

    @request
    def name(self, category: int, name: str) -> Reply:
        return _saved(self._teacher.name(category, name))

    @request
    def retract(self, ids: list[str]) -> Reply:
        """Some may be gone already, if another page or a command took them back."""
        return _saved(self._teacher.retract({answer["id"] for answer in self._teacher.answers()} & {*ids}))


def _saved(answers: list[Answer]) -> Reply:
    return {"ids": [answer["id"] for answer in answers]}


def _listed(answer: Mapping[str, Any]) -> Reply:
    def said(value: object) -> str:
        return shown(" ".join(value) if isinstance(value, list | tuple) else "?" if value is None else str(value))

    parts = [said(answer.get(part)) if place % 2 else part for place, part in enumerate(_SAYINGS[answer["kind"]])]
    return {"parts": parts} | {key: answer[key] for key in ("id", "holds", "by", "time")}


def _word_rows(rows: Iterable[Mapping[str, Any]]) -> list[list[str | int]]:
    """Each word as it is shown, its count and, if that differs, the word itself."""
    spelt = ((shown(row["word"]), row["count"], row["word"]) for row in rows)
    return [[text, count, *[word] * (text != word)] for text, count, word in spelt]
