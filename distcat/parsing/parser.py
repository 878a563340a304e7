"""A stored grammar, applied to new sentences."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.categories.decoder import Decoder
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.io.streams import batched, items_of, token_array
from distcat.job.model import TrainedModel, TrainingText
from distcat.parsing.model.grammar import LONGEST_SENTENCE, Grammar
from distcat.parsing.model.trees import NO_HEAD, Trees, with_punctuation
from distcat.parsing.printing import printed
from distcat.parsing.reading import TOO_LONG, UNEVEN, TagReader, words_and_tags
from distcat.parsing.settings import DependencySettings, ParsingSettings, SplittingSettings
from distcat.parsing.tagged import Tagged
from distcat.parsing.taggers import COPY, answers_of, tagger_in
from distcat.settings import Overrides, load_settings
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays
from distcat.text.sentences import STRING, Sentences, grouped

GRAMMAR = "grammar.parquet"


@checked
class Parser(TrainedModel):
    """Gives each sentence one projective tree. Heads count from 1, and the root's is 0."""

    KIND = "dependency"

    def __init__(self, version: Version, training_text: TrainingText | None = None) -> None:
        super().__init__(version, training_text)
        self._tagger = tagger_in(version)

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.from_arrays(read_arrays(self.version.verified(GRAMMAR)))

    @cached_property
    def _settings(self) -> DependencySettings:
        return DependencySettings.model_validate(self.version.manifest.settings)

    @cached_property
    def _numbered(self) -> Decoder | None:
        is_old = not self._tagger and COPY + LEXICON in self.version.manifest.files
        return Decoder(self.version, prefix=COPY) if is_old else None

    def reader(self, splitting: SplittingSettings | None = None) -> TagReader:
        # With the answers of this moment, so that all of one job's output agrees.
        if tagger := self._tagger:
            _ = tagger.universal  # loaded once, for every reader to share
            tagger = tagger.with_answers()
        settings = self._settings
        return TagReader(settings.column, settings.groups, splitting or settings.text, tagger, self._numbered)

    def __call__(self, sentence: Sequence[str] | Sequence[tuple[str, str]]) -> list[int]:
        """The heads of one sentence: a list of (word, tag), or of words if the parser learnt from categories."""
        return next(self.pipe([sentence]))

    def pipe(
        self, sentences: Iterable[Sequence[str] | Sequence[tuple[str, str]]], *, batch_size: int = 1000
    ) -> Iterator[list[int]]:
        """Call the parser on each sentence of a stream, `batch_size` of them at a time."""
        reader = self.reader()
        for batch in batched(sentences, batch_size):
            yield from self._parse(reader, *(words_and_tags(batch) if reader.needs_tags else [token_array(batch)]))

    def parse(self, words: Sequence[str], tags: Sequence[str] | None = None) -> list[int]:
        """The head of each token of one sentence. A parser that learnt from induced categories takes no tags."""
        return self.parse_sentences([words], None if tags is None else [tags])[0]

    def parse_sentences(
        self, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> list[list[int]]:
        """The same for many sentences, faster."""
        if (tags is None) == (reader := self.reader()).needs_tags:
            raise UserError("this parser " + ("needs a tag for each word" if tags is None else "finds its own tags"))
        return self._parse(reader, *(token_array(list(items_of(own))) for own in (sentences, tags) if own is not None))

    def _parse(self, reader: TagReader, tokens: pa.Array, tags: pa.Array | None = None) -> list[list[int]]:
        if (words := Sentences.from_lists(tokens)).lengths.max(initial=0) > LONGEST_SENTENCE:
            raise UserError(TOO_LONG)
        given = None if tags is None else Sentences.from_lists(tags)
        if given is not None and not np.array_equal(words.offsets, given.offsets):
            raise UserError(UNEVEN)
        return grouped(self.trees(reader.tagged(words, given)).heads, words.offsets).to_pylist()

    def trees(self, block: Tagged, decode: str | None = None) -> Trees:
        # A sentence over the limit gets NO_HEAD.
        fits = np.repeat(block.words.lengths <= LONGEST_SENTENCE, block.words.lengths)
        is_mark, tags = block.is_mark, block.tags.keep_tokens(fits)
        by_posterior = (decode or self._settings.decode) == "posterior"
        of_words = self.grammar.heads(tags.keep_tokens(~is_mark[fits]), by_posterior)
        heads = np.full(len(fits), NO_HEAD)
        heads[fits] = with_punctuation(of_words, is_mark[fits], tags.offsets)
        relations = np.select([heads == NO_HEAD, heads == 0, is_mark], [0, 1, 2], 3)
        return Trees(heads, pa.array(["_", "root", "punct", "dep"], STRING).take(relations), is_mark)

    def settings_with(self, overrides: Overrides) -> ParsingSettings:
        stored = {"decode": self._settings.decode} | {f"text.{name}": value for name, value in self._settings.text}
        return load_settings(ParsingSettings, None, stored | dict(overrides or {}))

    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike] | None = None,
        format: str = "conllu",
        settings: Overrides = None,
        workers: int | None = None,
    ) -> Iterator[bytes]:
        """The trees of the files, or of the training text, as blocks of UTF-8.

        `settings` may change `decode`, and those under `text` and `input`.
        """
        chosen = self.settings_with(settings)
        known = set(self.grammar.inventory.tags)
        trees = partial(self.trees, decode=chosen.decode)
        return printed(self.reader(chosen.text), trees, known, *self._input(paths, chosen.input), format, workers)

    def _more_files(self) -> dict[str, bytes]:
        return answers_of(self._tagger) if self._tagger else {}
