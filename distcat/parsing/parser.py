"""A stored grammar, applied to new sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from distcat.arguments import checked
from distcat.arrays import Bools, Ints
from distcat.categories.decoder import Decoder
from distcat.categories.tagger import Tagger
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.conllu import Conllu
from distcat.io.readers import readings_of, workers_for
from distcat.io.source import PathLike, Source
from distcat.io.streams import batched, items_of, token_array
from distcat.job.model import TrainedModel
from distcat.parsing.model.grammar import LONGEST_SENTENCE, Grammar
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.trees import NO_HEAD, bracketed, with_heads, with_punctuation
from distcat.parsing.reading import NO_TAG, TOO_LONG, UNEVEN, Tagged, TagReader, words_and_tags
from distcat.parsing.settings import DependencySettings, ParsingSettings
from distcat.progress import warn
from distcat.settings import Overrides, check_choice, load_settings
from distcat.store.archive import from_archive
from distcat.store.run import LEXICON, Run
from distcat.store.tables import read_arrays
from distcat.text.sentences import Sentences, as_lines, grouped

GRAMMAR = "grammar.parquet"
CATEGORIES = "categories"  # the folder for the copy of a tagger
TAUGHT = "tagger.zip"  # in its place, a saved tagger with its answers
FORMATS = ("conllu", "brackets")


@checked
class Parser(TrainedModel):
    """Gives each sentence one projective tree. Heads count from 1, and the root's is 0."""

    KIND = "dependency"

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar.from_arrays(read_arrays(self.version.verified(GRAMMAR)))

    @cached_property
    def _settings(self) -> DependencySettings:
        return DependencySettings.model_validate(self.version.manifest.settings)

    @cached_property
    def reader(self) -> TagReader:
        if TAUGHT in self.version.manifest.files:
            taught = Tagger(from_archive(self.version.read(TAUGHT), Run(self.version.file(TAUGHT))))
            return TagReader(self._settings.column, taught.decoder, self._settings.text.tokenizer, taught)
        has_tagger = f"{CATEGORIES}/{LEXICON}" in self.version.manifest.files
        tagger = Decoder(self.version, prefix=f"{CATEGORIES}/") if has_tagger else None
        return TagReader(self._settings.column, tagger, self._settings.text.tokenizer)

    def __call__(self, sentence: Sequence[str] | Sequence[tuple[str, str]]) -> list[int]:
        """The heads of one sentence: a list of (word, tag), or of words if the parser learnt from categories."""
        return next(self.pipe([sentence]))

    def pipe(
        self, sentences: Iterable[Sequence[str] | Sequence[tuple[str, str]]], *, batch_size: int = 1000
    ) -> Iterator[list[int]]:
        """Call the parser on each sentence of a stream, `batch_size` of them at a time."""
        for batch in batched(sentences, batch_size):
            yield from self._parse(*([token_array(batch)] if self.reader.tagger else words_and_tags(batch)))

    def parse(self, words: Sequence[str], tags: Sequence[str] | None = None) -> list[int]:
        """The head of each token of one sentence. A parser that learnt from induced categories takes no tags."""
        return self.parse_sentences([words], None if tags is None else [tags])[0]

    def parse_sentences(
        self, sentences: Iterable[Sequence[str]], tags: Iterable[Sequence[str]] | None = None
    ) -> list[list[int]]:
        """The same for many sentences, faster."""
        if (tags is None) == (self.reader.tagger is None):
            raise UserError("this parser " + ("needs a tag for each word" if tags is None else "finds its own tags"))
        return self._parse(*(token_array(list(items_of(lists))) for lists in (sentences, tags) if lists is not None))

    def _parse(self, tokens: pa.Array, tags: pa.Array | None = None) -> list[list[int]]:
        if (words := Sentences.from_lists(tokens)).lengths.max(initial=0) > LONGEST_SENTENCE:
            raise UserError(TOO_LONG)
        block = self.reader.tagged(words) if tags is None else Tagged(words, Sentences.from_lists(tags))
        if not np.array_equal(words.offsets, block.tags.offsets):
            raise UserError(UNEVEN)
        return grouped(self.heads(block)[0], words.offsets).to_pylist()

    def heads(self, block: Tagged, decode: str | None = None) -> tuple[Ints, Bools]:
        """Each token's head, and whether it is punctuation. A sentence over the limit gets NO_HEAD."""
        fits = np.repeat(block.words.lengths <= LONGEST_SENTENCE, block.words.lengths)
        is_mark, tags = is_punctuation(block.words, block.tags, self._settings.groups), block.tags.keep_tokens(fits)
        by_posterior = (decode or self._settings.decode) == "posterior"
        of_words = self.grammar.heads(tags.keep_tokens(~is_mark[fits]), by_posterior)
        heads = np.full(len(fits), NO_HEAD)
        heads[fits] = with_punctuation(of_words, is_mark[fits], tags.offsets)
        return heads, is_mark

    def settings_with(self, overrides: Overrides) -> ParsingSettings:
        stored = {"decode": self._settings.decode, "text.tokenizer": self._settings.text.tokenizer}
        return load_settings(ParsingSettings, None, stored | dict(overrides or {}))

    def parse_files(
        self,
        paths: PathLike | Iterable[PathLike] | None = None,
        format: str = "conllu",
        settings: Overrides = None,
        workers: int | None = None,
    ) -> Iterator[bytes]:
        """The trees of the files, or of the training text, as blocks of UTF-8.

        `settings` may change `decode`, `text.tokenizer` and those under `input`.
        """
        chosen = self.settings_with(settings)
        sources, files = self._input(paths, chosen.input)
        sources = self.reader.check(sources, files)
        check_choice("--format", format, FORMATS)
        reader = replace(self.reader, tokenizer=chosen.text.tokenizer)
        column = "upos" if reader.reads_taught_tags else "xpos" if reader.tagger else reader.column

        def blocks() -> Iterator[tuple[Tagged, int]]:
            before = 0
            for reading in readings_of(sources, files):
                for block in self.checked(reader.read(reading), reading.piece.source):
                    yield block, before
                    before += len(block.words)

        def render(numbered: tuple[Tagged, int]) -> bytes:
            block, before = numbered
            heads, is_mark = self.heads(block, chosen.decode)
            if format == "brackets":
                return as_lines(bracketed(block.words, heads))
            if block.conllu:
                return with_heads(block.conllu, heads, is_mark, {})
            unspaced = block.source.unspaced() if block.source else np.zeros(len(heads), bool)
            return with_heads(
                Conllu.from_sentences(block.words, unspaced, before), heads, is_mark, {column: block.tags.tokens()}
            )

        return LocalEngine(workers_for(sources, workers)).map(render, blocks())

    def checked(self, blocks: Iterable[Tagged], source: Source) -> Iterator[Tagged]:
        """Trees over no tags, or over another tag set, would look like any others."""
        has_warned = False
        for block in blocks:
            counts = self.unknown_tags(block, source)
            has_warned = has_warned or warn_of_unknown_tags(*counts, source.label)
            yield block

    def unknown_tags(self, block: Tagged, source: Source) -> tuple[int, int]:
        """How many words have one, and how many words there are."""
        known = set(self.grammar.inventory.tags)
        bare = block.tags.keep_tokens(~is_punctuation(block.words, block.tags, self._settings.groups))
        if bare.compacted().words.to_pylist() == [NO_TAG] and bare.lengths.max() > 1:
            raise self.reader.no_tags(source.label)
        return int(np.array([tag not in known for tag in bare.words.to_pylist()], bool)[bare.ids].sum()), len(bare.ids)


def warn_of_unknown_tags(unknown: int, words: int, label: str) -> bool:
    if is_most := 2 * unknown > words:
        warn(f"Most words of {label} have tags that the model never saw. Is it the same tag set?")
    return is_most
