"""A stored grammar, applied to new sentences."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import cast, overload

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.arrays import offsets_of
from distcat.categories.decoder import Decoder
from distcat.categories.tagging.unseen import warn_if_prose
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.io.streams import batched, items_of, text_array, token_array
from distcat.job.applying.frames import annotate_dataframe
from distcat.job.dataframes import Frame
from distcat.job.model import TrainedModel, TrainingText
from distcat.parsing.analysis import Word, as_words
from distcat.parsing.chunks.chunker import Chunker, Evidence
from distcat.parsing.lexicon.order import WordOrder
from distcat.parsing.model.grammar import LONGEST_SENTENCE, Grammar
from distcat.parsing.model.guided import GuidedGrammar, grammar_from
from distcat.parsing.model.relations import NO_RELATION, PUNCT, RELATIONS, ROOT
from distcat.parsing.model.trees import NO_HEAD, Trees, with_punctuation
from distcat.parsing.pages.notebook import Forest, Tree
from distcat.parsing.printing import Parsing, printed
from distcat.parsing.reading import TagReader, words_and_tags
from distcat.parsing.settings import DependencySettings, ParsingSettings, SplittingSettings
from distcat.parsing.tagged import Tagged
from distcat.parsing.taggers import COPY, answers_of, tagger_in
from distcat.settings import Overrides, load_settings
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays, read_table
from distcat.text.sentences import STRING, grouped, text
from distcat.text.settings import TokenFunction, Tokenizer
from distcat.text.tokenizers import tokenise

GRAMMAR, CHUNKER, ORDER = "grammar.parquet", "chunker.parquet", "order.parquet"
_RELATIONS = pa.array(RELATIONS, STRING)

Sentence = Sequence[str] | Sequence[tuple[str, str]]


@checked
class Parser(TrainedModel):
    """Gives each sentence one tree. Heads count from 1, and the root's is 0."""

    KIND = "dependency"

    def __init__(self, version: Version, training_text: TrainingText | None = None) -> None:
        super().__init__(version, training_text)
        self._tagger = tagger_in(version)

    @cached_property
    def grammar(self) -> Grammar | GuidedGrammar:
        return grammar_from(read_arrays(self.version.verified(GRAMMAR)))

    @cached_property
    def chunker(self) -> Chunker:
        is_stored = CHUNKER in self.version.manifest.files
        return Chunker(**read_arrays(self.version.verified(CHUNKER))) if is_stored else Chunker.untrained()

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

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, item: str, *, tokenizer: Tokenizer | TokenFunction = ...
    ) -> list[list[Word]]: ...
    @overload
    def __call__(self, item: Sentence) -> list[int]: ...
    def __call__(
        self, item: str | Sentence, *, tokenizer: Tokenizer | TokenFunction = "auto"
    ) -> list[list[Word]] | list[int]:
        """The tree of each sentence of raw text, or the heads of one sentence that is given as a list.

        A parser that learnt from given tags takes only a list of (word, tag). `tokenizer` is as a tagger's.
        """
        return next(self._stream([item], tokenizer, 1))

    @overload
    def pipe(  # type: ignore[overload-overlap]
        self, items: Iterable[str], *, tokenizer: Tokenizer | TokenFunction = ..., batch_size: int = ...
    ) -> Iterator[list[list[Word]]]: ...
    @overload
    def pipe(self, items: Iterable[Sentence], *, batch_size: int = ...) -> Iterator[list[int]]: ...
    def pipe(
        self, items: Iterable[str | Sentence], *, tokenizer: Tokenizer | TokenFunction = "auto", batch_size: int = 1000
    ) -> Iterator[list[list[Word]] | list[int]]:
        """Call the parser on each item of a stream, `batch_size` of them at a time."""
        return self._stream(items, tokenizer, batch_size)

    def _stream(
        self, items: Iterable[object], tokenizer: Tokenizer | TokenFunction, batch_size: int
    ) -> Iterator[list[list[Word]] | list[int]]:
        reader = self.reader()
        for batch in batched(items, batch_size):
            for is_raw, alike in groupby(batch, lambda item: isinstance(item, str)):
                some = list(alike)
                if is_raw:
                    yield from self._of_texts(reader, some, tokenizer)
                else:
                    lists = words_and_tags(some) if reader.needs_tags else [token_array(some)]
                    yield from self._parse(reader.of_lists(*lists))

    def parse(self, words: Sequence[str], tags: Sequence[str] | None = None) -> list[int]:
        """The head of each token of one sentence. A parser that learnt from induced categories takes no tags."""
        return self.parse_sentences([words], None if tags is None else [tags])[0]

    def parse_sentences(
        self, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> list[list[int]]:
        """The same for many sentences, faster."""
        return self._parse(self._tagged(sentences, tags))

    def analyse_sentences(
        self, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> list[list[Word]]:
        """As `parse_sentences`, but with each token's universal tag, relation and chunk beside its head."""
        return self._analyse(self._tagged(sentences, tags))

    def _analyse(self, tagged: Tagged) -> list[list[Word]]:
        return Forest(map(Tree, as_words(tagged, self.trees(tagged), self.chunks(tagged))))

    def analyse(self, prose: str) -> list[list[Word]]:
        """The same for each sentence of raw text, if the parser learnt from categories."""
        return self(prose)

    def _of_texts(
        self, reader: TagReader, texts: Sequence[object], tokenizer: Tokenizer | TokenFunction
    ) -> Iterator[Forest]:
        if not (splitting := reader.text):
            raise UserError("this parser needs a tag for each word, so it takes a list of (word, tag), not raw text")
        sentences, counts = tokenise(text_array(texts), splitting.using(tokenizer))
        if reader.splits_as and tokenizer == "auto":
            warn_if_prose(reader.splits_as, sentences, once=True)
        trees = self._analyse(reader.of_lists(grouped(sentences.tokens(), sentences.offsets)))
        return (Forest(filter(None, trees[start:stop])) for start, stop in pairwise(offsets_of(counts)))

    def _tagged(self, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None) -> Tagged:
        if (tags is None) == (reader := self.reader()).needs_tags:
            raise UserError("this parser " + ("needs a tag for each word" if tags is None else "finds its own tags"))
        return reader.of_lists(*(token_array(list(items_of(own))) for own in (sentences, tags) if own is not None))

    def _parse(self, tagged: Tagged) -> list[list[int]]:
        return grouped(self.trees(tagged).heads, tagged.words.offsets).to_pylist()

    def trees(self, block: Tagged, decode: str | None = None) -> Trees:
        # A sentence over the limit gets NO_HEAD.
        fits = np.repeat(block.words.lengths <= LONGEST_SENTENCE, block.words.lengths)
        parsed, is_mark = block if fits.all() else block.keep_tokens(fits), block.is_mark
        heads, relations = np.full(len(fits), NO_HEAD), np.full(len(fits), PUNCT)
        of_words, labels = self.grammar.arcs(parsed, (decode or self._settings.decode) == "posterior")
        heads[fits] = with_punctuation(of_words, parsed.is_mark, parsed.words.offsets)
        relations[fits & ~is_mark] = labels
        if corrections := self.grammar.corrections:
            heads = corrections.kept_heads(block.words, heads)
        relations[heads == 0], relations[heads == NO_HEAD] = ROOT, NO_RELATION
        trees = Trees(heads, _RELATIONS.take(relations), is_mark)
        return corrections.with_relations(block.words, trees) if corrections else trees

    def chunks(self, block: Tagged) -> pa.Array:
        # Category numbers tell nothing of nouns.
        return pa.repeat(text("_"), len(block.is_mark)) if self._numbered else self.chunker(Evidence.of(block))

    def word_order(self) -> list[WordOrder]:
        """Where the trees of its corpus put subjects, objects, adpositions, adjectives and so on, with the counts."""
        if ORDER not in self.version.manifest.files:
            raise UserError(f"release 0.2 learnt version {self.version.number}, and did not count the word order")
        return cast(list[WordOrder], read_table(self.version.verified(ORDER)).to_pylist())

    def settings_with(self, overrides: Overrides) -> ParsingSettings:
        stored = {"decode": self._settings.decode} | {f"text.{name}": value for name, value in self._settings.text}
        return load_settings(ParsingSettings, None, stored | dict(overrides or {}))

    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike] | None = None,
        format: str = "conllu",
        settings: Overrides = None,
        workers: int | None = None,
        *,
        labels: bool = False,
    ) -> Iterator[bytes]:
        """The trees of the files, or of the training text, as blocks of UTF-8.

        `format` is "conllu", "tree", "brackets" (with `labels`, those of the phrases) or "chunks". `settings` may
        change `decode`, and those under `text` and `input`.
        """
        chosen = self.settings_with(settings)
        trees = partial(self.trees, decode=chosen.decode)
        parsing = Parsing(self.reader(chosen.text), set(self.grammar.inventory.tags), trees, self.chunks)
        return printed(parsing, *self._input(paths, chosen.input), format, labels, workers)

    def parse_dataframe(self, dataframe: Frame, column: str | None = None, *, settings: Overrides = None) -> Frame:
        """A Spark DataFrame with the columns that `parse_corpus` adds. `column` names the one that holds the text."""
        return annotate_dataframe(self, dataframe, column, settings)

    def _more_files(self) -> dict[str, bytes]:
        return answers_of(self._tagger) if self._tagger else {}
