"""Asking a person for tags, and learning from what they say."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypedDict

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.categories.answers import publishing
from distcat.categories.answers.grouping import forms_of
from distcat.categories.answers.learner import Learner, guessed_neighbours
from distcat.categories.answers.log import as_json
from distcat.categories.answers.overlay import Overlay, log_of, overlay_of
from distcat.categories.answers.questions import MOST_QUESTIONS, Pool, Question
from distcat.categories.answers.reading import Given, given_files, given_items
from distcat.categories.answers.records import OF_THE_EDIT, Kind, Record, checked_tag, tidy
from distcat.categories.answers.splitting import words_alike
from distcat.categories.lexicon.names import set_name
from distcat.categories.tagger import Tagger
from distcat.categories.universal.tags import TAGS
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.io.streams import text_array, token_array
from distcat.progress import notice, warn
from distcat.store.archive import held
from distcat.store.privacy import restrict
from distcat.store.run import Run, RunPath, Version
from distcat.text.sentences import STRING, Sentences, places_among

# In points, from benchmarks/teaching.py.
_OPTIMISM = 1.0
_RANGE = (13.0, 2.0)  # half that of the estimate, when no token's word has an answer and when all have


class Answer(TypedDict):
    """`holds` is false if it was replaced, or its category is gone.

    `tag` is the name, in an answer of that kind; in a projection, it says where the tags came from.
    """

    id: str
    kind: Kind
    tag: str | None
    word: str | None
    sentence: str | None
    index: int | None
    category: int | None
    into: int | None
    words: list[str]
    holds: bool
    by: str | None
    time: str | None


class Progress(TypedDict):
    """`covered` is the percentage of tokens whose word has an answer. `accuracy` is estimated: `low` to `high`."""

    answers: int
    words: int
    covered: float
    accuracy: float
    low: float
    high: float


@checked
class Teacher:
    """Asks for tags and keeps the answers, for the newest version of a run folder. Threads may share it.

    Each call sees what other processes have taught. One that changes anything has stored it when it returns, and
    returns the new answers, so that `retract` can undo it. A parser's folder stands for the categories that it induced.
    """

    def __init__(self, run: RunPath) -> None:
        self.version: Version = held(Run(run).version(kind="categories"))
        self._run = self.version.run
        self._overlay = overlay_of(self.version)

    @cached_property
    def _tagger(self) -> Tagger:
        return Tagger(self.version)

    @cached_property
    def _pool(self) -> Pool:
        return Pool(self.version, self._tagger.universal)

    def _now(self) -> Overlay:
        self._overlay = overlay = overlay_of(self.version)
        return overlay

    def _learner(self) -> Learner:
        return self._now().learner(self._tagger.universal)

    @property
    def tags(self) -> list[str]:
        """The universal tags and any that were added, or the person's own."""
        return list(self._now().said.tags)

    def ask(self, n: int = 20, skip: Iterable[Question | str] = ()) -> list[Question]:
        """The questions most worth answering, best first. None is about the word of a question in `skip`."""
        if not 1 <= n <= MOST_QUESTIONS:
            raise UserError(f"ask for 1 to {MOST_QUESTIONS} questions at a time, not {n}")
        skipped = self._forms([one if isinstance(one, str) else one["tokens"][one["index"]] for one in skip])
        return self._pool.questions(self._learner(), n, skipped)

    def teach(
        self,
        answers: PathLike | Iterable[Mapping[str, object] | tuple[str, str]],
        by: str | None = None,
        *,
        column: str = "upos",
        encoding: str = "utf-8",
    ) -> list[Answer]:
        """Store questions with a `tag` added, pairs of word and tag, or a file of JSON Lines, word lists or CoNLL-U.

        `by` says who gave them, and `column` where CoNLL-U has its tags. If any answer is bad, none is stored.
        """
        if isinstance(answers, Mapping):
            raise UserError("give a list of answers; for a dictionary from words to tags, give its items()")
        is_path = isinstance(answers, str | os.PathLike)
        given = given_files([answers], column, encoding) if is_path else given_items(answers)  # type: ignore[arg-type,list-item]
        sentences, tokens = given.in_sentences()
        before, after = guessed_neighbours(self._tagger.universal, sentences)
        for record, token in tokens:
            record.before, record.after = before[token], after[token]
        self._check_tags(given)
        if given.treebanks and restrict(log_of(self.version.run).folder, given.treebanks):
            warn("The answers spell out a private file's sentences, so only its readers can now use this run folder.")
        return self._store(self._now().said.news(given.records, by or ""), by)

    def _check_tags(self, given: Given) -> None:
        said, tagged = self._now().said, [record for record in given.records if record.kind in ("token", "word")]
        declared = next((record.words for record in reversed(given.records) if record.kind == "tags"), said.declared)
        new = sorted({record.tag for record in tagged} - {*said.tags, *declared})
        # An export brings its own tag set, and may have answers from before that was fixed.
        if new and declared and not any(record.kind == "tags" for record in given.records):
            raise UserError(f"{new[0]!r} is not in this run's tag set, which is {' '.join(declared)}")
        if own := [tag for tag in new if tag not in TAGS]:
            notice(f"Taking as tags of your own, since they are not universal ones: {' '.join(own[:20])}")
            if meant := [tag.upper() for tag in own if tag.upper() in TAGS]:
                warn(f"Universal tags are in capitals. If you meant {meant[0]}, `retract` these answers.")
        words = pa.array(self._forms([record.word for record in tagged]), STRING).unique()
        if unseen := words.filter(self._tagger.decoder.rows(words) < 0).to_pylist():
            notice(
                f"{len(unseen):,} of the words are not in the corpus, but count all the same: {' '.join(unseen[:5])}"
            )

    def keep_projection(self, new: Record, by: str | None) -> Answer | None:
        def gist(record: Record) -> tuple[object, ...]:
            return record.sentence, record.words, record.tags, record.counts

        is_kept = gist(new) in map(gist, self._now().said.projections)
        return None if is_kept else self._store([new], by)[0]

    def use_tags(self, tags: Iterable[str], by: str | None = None) -> list[Answer]:
        """Fix the tag set: these, and any that answers already have. With no tags, the answers decide it again."""
        chosen = tuple(dict.fromkeys(checked_tag(tidy(tag)) for tag in text_array(list(tags)).to_pylist()))
        return self._store([Record("tags", words=chosen)] * (chosen != self._now().said.declared), by)

    def name(self, category: int | str, name: str | None, by: str | None = None) -> list[Answer]:
        """Name a category, or with None take its name away. A name that is a tag also tags the category's words."""
        return self._shown(set_name(self.version, self._now().grouping.number(category), name, by))

    def move(self, words: str | Iterable[str], category: int | str, by: str | None = None) -> list[Answer]:
        """Give every token of a word, or of several, this category."""
        grouping, forms = self._now().grouping, self._forms([words] if isinstance(words, str) else list(words))
        anchor = grouping.anchor(grouping.number(category))
        return self._store([Record("move", word=form, category=anchor) for form in forms], by)

    def merge(self, category: int | str, into: int | str, by: str | None = None) -> list[Answer]:
        """Give the tokens of one category to another."""
        grouping = self._now().grouping
        if (first := grouping.number(category)) == (second := grouping.number(into)):
            raise UserError(f"both are category {first}; give two categories")
        return self._store([Record("merge", category=grouping.anchor(first), into=grouping.anchor(second))], by)

    def split(
        self, category: int | str, words: Iterable[str], by: str | None = None, *, spread: bool = True
    ) -> list[Answer]:
        """Make a new category of these words and, with `spread`, of the category's other words that are like them."""
        overlay, chosen = self._now(), list(dict.fromkeys(self._forms(list(words))))
        number, (shortlist, _, categories) = overlay.grouping.number(category), overlay.anchors.shortlist
        if not chosen:
            raise UserError("give the words to split off")
        if spread:
            members = shortlist.filter(overlay.grouping.of_tokens(shortlist, slice(None), categories) == number)
            chosen += words_alike(self._learner(), chosen, members)
        return self._store([Record("split", words=tuple(chosen))], by)

    def answers(self) -> list[Answer]:
        """All that have not been retracted, oldest first."""
        return self._shown(self._now().records)

    def retract(self, ids: Iterable[str], by: str | None = None) -> list[Answer]:
        """Take back answers, such as "3.2", or whole edits, such as "3". What they had replaced holds again."""
        wanted = set(text_array(list(ids)).to_pylist())
        found = [record for record in self._now().records if record.id in wanted or str(record.edit) in wanted]
        if unknown := wanted - {id for record in found for id in (record.id, str(record.edit))}:
            raise UserError(f"there is no answer {min(unknown)!r}, or it has been retracted")
        shown = self._shown(found)
        log_of(self.version.run).append([], [record.id for record in found], self._run.last_number(), by)
        return shown

    def export(self) -> Iterator[bytes]:
        """The answers that have not been replaced, as JSON Lines that `teach` takes, in this or another run folder."""
        overlay = self._now()
        holding = {record.id for _, record in overlay.said.holding}
        records = [one for one in overlay.records if one.id in holding or one.kind not in ("token", "word")]
        stored = as_json(records, OF_THE_EDIT)
        return (json.dumps(one, ensure_ascii=False).encode() + b"\n" for one in stored)

    def progress(self) -> Progress:
        """How far the teaching has come. The accuracy is the learner's own confidence, corrected as measured."""
        learner, pool = self._learner(), self._pool
        covered = float(np.average(places_among(pool.sentences.words, learner.words) >= 0, weights=pool.counts))
        accuracy, reach = 100 * pool.accuracy(learner) - _OPTIMISM, float(np.interp(covered, (0, 1), _RANGE))
        return Progress(
            answers=len(learner.said.holding),
            words=len(learner.words),
            covered=round(100 * covered, 1),
            accuracy=round(max(accuracy, 0.0), 1),
            low=round(max(accuracy - reach, 0.0), 1),
            high=round(min(accuracy + reach, 100.0), 1),
        )

    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[tuple[int, str, float]]]:
        """Each token's category, its tag, and that tag's probability."""
        some, tagger = Sentences.from_lists(token_array(list(sentences))), self._tagger.with_answers(self._now())
        columns = (column.tolist() for column in (tagger.categories(some), *tagger.universal_tags(some)))
        tokens = list(zip(*columns, strict=True))
        return [tokens[start:stop] for start, stop in pairwise(some.offsets)]

    def publish(self) -> int:
        """Put the answers in lexicon.parquet, as a new version of the same model. Returns its number."""
        return publishing.publish(self._run)

    def _forms(self, words: list[str]) -> list[str]:
        if not all(text_array(words).to_pylist()):
            raise UserError("a word must not be empty")
        return forms_of(self.version, words)

    def _store(self, records: list[Record], by: str | None) -> list[Answer]:
        text_array([by or ""])
        log_of(self.version.run).append(records, [], self._run.last_number(), by)
        return self._shown(records)

    def _shown(self, records: Sequence[Record]) -> list[Answer]:
        overlay = self._now()
        grouping = overlay.grouping
        holding = {id(record) for _, record in overlay.said.holding} | set(
            map(id, [*grouping.holding, *overlay.said.projections])
        )
        holding |= {*[id(record) for record in overlay.records if record.kind == "tags"][-1:]}
        return [
            Answer(
                id=record.id,
                kind=record.kind,
                tag=record.tag or None,
                word=record.word or None,
                sentence=record.sentence or None,
                index=record.index if record.kind == "token" else None,
                category=grouping.category_of(record),
                into=grouping.find(record.into) if record.into else None,
                words=list(dict.fromkeys(record.words)),
                holds=id(record) in holding,
                by=record.by or None,
                time=record.time or None,
            )
            for record in records
        ]
