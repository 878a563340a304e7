"""A trained tagger, applied to new text."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import NamedTuple, Self, cast

import pyarrow as pa

from distcat.arguments import checked
from distcat.arrays import Bools, Float32s, Int32s, Int64s, offsets_of, rows_of
from distcat.categories.answers.log import Log, as_bytes
from distcat.categories.answers.overlay import Overlay, log_of, overlay_of
from distcat.categories.decoder import Decoder
from distcat.categories.hmm.features import Template, name_of
from distcat.categories.stored import ANSWERS, CATEGORIES, UNIVERSAL
from distcat.categories.tagging.columns import tag_columns
from distcat.categories.tagging.unseen import warn_if_prose
from distcat.categories.universal.tagger import UniversalTagger
from distcat.categories.universal.tags import likeliest
from distcat.errors import StorageError
from distcat.io.streams import batched, sentence_array, text_array, token_array
from distcat.job.applying.columns import Columns, beside
from distcat.job.dataframes import Frame, with_columns
from distcat.job.model import TrainedModel
from distcat.store.archive import open_model
from distcat.store.backends import AccessDeniedError
from distcat.store.location import Location
from distcat.store.run import RunPath, Version
from distcat.text.forms import normalise
from distcat.text.offsets import character_spans
from distcat.text.sentences import STRING, Sentences, grouped, some_of
from distcat.text.settings import TextSettings, TokenFunction, Tokenizer
from distcat.text.tokenizers import tokenise

_PATIENCE = 1.0  # seconds between looks at an object store for what other processes have taught


class Token(NamedTuple):
    """A token and its category. `start` and `end` count characters of the text, and are None in a list of tokens.

    `upos` is a guess at its universal tag, or None from a model of release 0.2.
    """

    text: str
    start: int | None
    end: int | None
    sentence: int
    category: int
    probability: float
    unseen: bool
    upos: str | None
    upos_probability: float | None


@checked
class Tagger(TrainedModel):
    """Gives each word its category in context."""

    KIND = "categories"

    def __init__(
        self,
        version: Version,
        trust_templates: bool = False,
        templates: Iterable[Template] | Mapping[str, Template] = (),
        tokenizer: TokenFunction | None = None,
    ) -> None:
        super().__init__(version)
        self._trusts, self._tokenizer = trust_templates, tokenizer
        self._templates = dict(templates) if isinstance(templates, Mapping) else {name_of(t): t for t in templates}
        self._overlay, self._follows = overlay_of(version), ANSWERS not in version.manifest.files
        self._looked = time.time(), Log.appended

    @classmethod
    @checked
    def load(
        cls,
        path: RunPath,
        version: int | None = None,
        *,
        trust_templates: bool = False,
        templates: Iterable[Template] = (),
    ) -> Self:
        """Open a saved file or a run folder, as `distcat.load` does, and refuse any other kind of model."""
        return cls(open_model(path, version, cls.KIND), trust_templates, templates)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.version, self._trusts, self._templates)

    @cached_property
    def universal(self) -> UniversalTagger:
        return UniversalTagger(self.decoder)

    @property
    def has_universal(self) -> bool:
        return UNIVERSAL in self.version.manifest.files

    @property
    def overlay(self) -> Overlay:
        # The answers follow the run folder for as long as it has the model, or knows that it pruned it.
        when, appended = self._looked
        is_due = appended != Log.appended or abs(time.time() - when) > _PATIENCE
        if self._follows and (is_due or log_of(self.version.run).is_past(self._overlay.records)):
            with suppress(StorageError, AccessDeniedError):
                self._looked = time.time(), Log.appended
                if Version.file(self.version, CATEGORIES).stat() or self.version.is_pruned:
                    self._overlay = overlay_of(self.version)
        return self._overlay

    def with_answers(self, overlay: Overlay | None = None) -> Self:
        # Fixed at those of this moment, so that all of one job's output agrees. It shares what has been loaded.
        fixed = object.__new__(type(self))
        vars(fixed).update(vars(self), _overlay=overlay or self.overlay, _follows=False)
        return fixed

    def categories(self, sentences: Sentences) -> Int32s:
        categories, grouping = self.decoder.categories(sentences), self.overlay.grouping
        if not grouping.regroups:
            return categories
        return grouping.of_tokens((own := normalise(sentences, self.decoder.text)).words, own.ids, categories)

    def analyse(self, sentences: Sentences) -> tuple[Int32s, Float32s, Bools]:
        categories, probabilities, unseen = self.decoder.analyse(sentences)
        if (grouping := self.overlay.grouping).regroups:
            own = normalise(sentences, self.decoder.text)
            categories = grouping.of_tokens(own.words, own.ids, categories)
            probabilities[grouping.of_words(own.words)[own.ids] >= 0] = 1
        return categories, probabilities, unseen

    def universal_tags(self, sentences: Sentences) -> tuple[pa.Array, pa.Array]:
        if not self.has_universal:
            return pa.nulls(len(sentences.ids), STRING), pa.nulls(len(sentences.ids), pa.float32())
        if (overlay := self.overlay).changes_tags:
            tags, probabilities = overlay.learner(self.universal).of_tokens(sentences)
        else:
            tags, probabilities = likeliest(self.universal.in_context(sentences))
        return tags.cast(STRING), pa.array(probabilities)

    @property
    def classes(self) -> int:
        """How many categories there are, with any that people have split off."""
        return self.overlay.grouping.classes

    @property
    def names(self) -> dict[int, str]:
        """The names of those categories that have one. Like all answers, they follow the run folder."""
        return dict(self.overlay.grouping.names)

    def __call__(self, text: str | Sequence[str], *, tokenizer: Tokenizer | TokenFunction = "auto") -> list[Token]:
        """Tag raw text, or the tokens of one sentence.

        `tokenizer` is "unicode" for prose, "whitespace" for a sentence on each line, your own function from a
        sentence to its tokens, or "auto" to split the text as the corpus was split.
        """
        return next(self.pipe([text], tokenizer=tokenizer))

    def pipe(
        self,
        texts: Iterable[str | Sequence[str]],
        *,
        tokenizer: Tokenizer | TokenFunction = "auto",
        batch_size: int = 1000,
    ) -> Iterator[list[Token]]:
        """Call the tagger on each item of a stream, `batch_size` of them at a time."""
        for batch in batched(texts, batch_size):
            for is_raw, alike in groupby(batch, lambda item: isinstance(item, str)):
                yield from self._tokens((text_array if is_raw else token_array)(list(alike)), tokenizer)

    def _split(self, texts: pa.Array, tokenizer: Tokenizer | TokenFunction) -> tuple[Sentences, Int64s]:
        sentences, counts = tokenise(texts, self._splitting(tokenizer))
        if texts.type == STRING and tokenizer == "auto":
            warn_if_prose(self.version, sentences, once=True)
        return sentences, counts

    def _tokens(self, texts: pa.Array, tokenizer: Tokenizer | TokenFunction) -> Iterator[list[Token]]:
        sentences, counts = self._split(texts, tokenizer)
        firsts, size = sentences.offsets[offsets_of(counts)], len(sentences.ids)
        spans = character_spans(texts, sentences, firsts).tolist() if texts.type == STRING else [[None] * size] * 2
        numbers = rows_of(sentences.edges)
        numbers -= numbers[firsts[rows_of(firsts)]]
        columns = [array.tolist() for array in (numbers, *self.analyse(sentences), *self.universal_tags(sentences))]
        tokens = list(map(Token, some_of(sentences.words, sentences.ids), *spans, *columns))
        return (tokens[start:stop] for start, stop in pairwise(firsts))

    def tag(self, tokens: Sequence[str]) -> list[int]:
        """The category of each token of one sentence."""
        return self.categories(Sentences.in_a_row(sentence_array(tokens))).tolist()

    def tag_sentences(self, sentences: Iterable[Sequence[str]]) -> list[list[int]]:
        """The same for many sentences, faster."""
        batches = (Sentences.from_lists(token_array(batch)) for batch in batched(sentences))
        return [tags for some in batches for tags in grouped(self.categories(some), some.offsets).to_pylist()]

    def tag_text(self, text: str, *, tokenizer: Tokenizer | TokenFunction = "auto") -> list[list[tuple[str, int]]]:
        """Each sentence of raw text, as its words with their categories."""
        sentences = self._split(text_array([text]), tokenizer)[0]
        categories = grouped(self.categories(sentences), sentences.offsets).to_pylist()
        return [list(zip(*pair, strict=True)) for pair in zip(sentences.to_lists(), categories, strict=True)]

    def tag_dataframe(
        self, dataframe: Frame, column: str | None = None, *, tokenizer: Tokenizer | TokenFunction = "auto"
    ) -> Frame:
        """A Spark DataFrame with the columns that `tag --out` adds. `column` names the one that holds the text."""
        fixed = self.with_answers()
        return with_columns(dataframe, [column], self.learnt_column, partial(fixed._tag_rows, fixed.names, tokenizer))

    @property
    def learnt_column(self) -> str | None:
        return cast(str | None, self.version.manifest.settings["input"]["column"])

    def _tag_rows(
        self, names: dict[int, str], tokenizer: Tokenizer | TokenFunction, texts: Sequence[pa.Array], rows: pa.Table
    ) -> pa.Table:
        return beside(rows, self.columns_for(texts[0], names, tokenizer))

    def columns_for(self, texts: pa.Array, names: dict[int, str], tokenizer: Tokenizer | TokenFunction) -> Columns:
        sentences, counts = tokenise(texts, self._splitting(tokenizer))
        return tag_columns(self, names, sentences, offsets_of(counts)[:-1], texts)

    def _splitting(self, tokenizer: Tokenizer | TokenFunction) -> TextSettings:
        return self.decoder.splitting.using(self._tokenizer if self._tokenizer and tokenizer == "auto" else tokenizer)

    @property
    def origins(self) -> list[Location]:
        folder = log_of(self.version.run).folder
        return super().origins + [
            file.location for file in (folder.files()[:1] if self._follows and folder.is_local else ())
        ]

    def __getstate__(self) -> dict[str, object]:
        # Caches key results by a pickle, so it has the answers of this moment, and no clock's time.
        answers = self.overlay
        return super().__getstate__() | {"_overlay": answers, "_looked": (0.0, 0)}

    def _more_files(self) -> dict[str, bytes]:
        return {ANSWERS: as_bytes(self.overlay.records)}
