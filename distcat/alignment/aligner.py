"""A stored aligner, applied to sentence pairs."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.alignment import bitext as readers
from distcat.alignment.bitext import Bitext
from distcat.alignment.dictionary.weighing import Weigher
from distcat.alignment.model import unseen
from distcat.alignment.model.batches import Batch, batches_of
from distcat.alignment.model.links import MODES, linked_cells
from distcat.alignment.model.stored import Trained, read_aligner
from distcat.alignment.settings import ApplyingSettings, BitextTokenizer
from distcat.alignment.tokens import Pair, open_bitext, read_pairs, stored_tokenizer
from distcat.arguments import checked
from distcat.arrays import Float64s, Ints, offsets_of, rows_of
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.job.applying.frames import annotate_dataframe
from distcat.job.dataframes import Frame
from distcat.job.model import TrainedModel
from distcat.progress import warn
from distcat.settings import Overrides, check_choice, load_settings
from distcat.text.sentences import SPACE, STRING, Sentences, as_lines, joined, text
from distcat.text.shards import read_shard


class Links(NamedTuple):
    """The links of a block of sentence pairs, in order of source position."""

    offsets: Ints
    sources: Ints
    targets: Ints

    def to_lists(self) -> list[list[tuple[int, int]]]:
        links = list(zip(self.sources.tolist(), self.targets.tolist(), strict=True))
        return [links[start:stop] for start, stop in zip(self.offsets, self.offsets[1:], strict=False)]

    def ends(self, block: Bitext) -> list[Ints]:
        """Each link's token on each side, counted through the whole block."""
        pairs = rows_of(self.offsets)
        return [side.offsets[pairs] + own for side, own in zip(block, (self.sources, self.targets), strict=True)]

    def to_lines(self, sides: Iterable[Sentences] = (), scores: Float64s | None = None) -> bytes:
        positions = (pa.array(side).cast(STRING) for side in (self.sources, self.targets))
        links = joined(pc.binary_join_element_wise(*positions, text("-")), self.offsets, " ")
        # A token of a list may hold a space, which would shift the links after it.
        spelt = (
            joined(pc.replace_substring_regex(one.words, SPACE, "_").take(one.ids), one.offsets, " ") for one in sides
        )
        lines = pc.binary_join_element_wise(*spelt, links, text(f" {readers.SEPARATOR} "))
        if scores is not None:
            lines = pc.binary_join_element_wise(
                pa.array(map("{:.3f}".format, scores.tolist()), STRING), lines, text("\t")
            )
        return as_lines(lines)


@checked
class Aligner(TrainedModel):
    """Links the words of sentence pairs. A link is (source position, target position), counted from 0.

    `links` says how the two directions combine: "posterior", "forward", "reverse", "intersection", "union" or
    "grow-diag-final-and".
    """

    KIND = "alignment"

    @cached_property
    def _model(self) -> Trained:
        return read_aligner(self.version)

    @cached_property
    def _tokenizer(self) -> BitextTokenizer:
        return stored_tokenizer(self.version) or "whitespace"

    @cached_property
    def weigher(self) -> Weigher:
        return Weigher(self.version)

    def __call__(self, pair: Pair, *, links: str = "posterior") -> list[tuple[int, int]]:
        """The links of one (source tokens, target tokens), or of raw text: "source ||| target", or a tuple of two.

        Raw text is split as the training text was.
        """
        return next(self.pipe([pair], links=links))

    def pipe(
        self, pairs: Iterable[Pair], *, links: str = "posterior", batch_size: int = 1000
    ) -> Iterator[list[tuple[int, int]]]:
        """Call the aligner on each pair of a stream, `batch_size` of them at a time."""
        check_choice("--links", links, MODES)
        for block in read_pairs(pairs, self._tokenizer, batch_size):
            yield from self.align_block(block, links).to_lists()

    def align(self, pairs: Iterable[Pair], links: str = "posterior") -> list[list[tuple[int, int]]]:
        """The links of each pair."""
        return list(self.pipe(pairs, links=links, batch_size=20_000))

    def score(self, pairs: Iterable[Pair]) -> list[float]:
        """How well each pair's sides translate each other, from 0 to 1, for filtering a noisy bitext."""
        return [score for block in read_pairs(pairs, self._tokenizer) for score in self.score_block(block).tolist()]

    def score_block(self, block: Bitext, posterior: Links | None = None, workers: int | None = 1) -> Float64s:
        # Always by the default links, which a caller may have already.
        return self.weigher.of_pairs(block, (posterior or self.align_block(block, workers=workers)).ends(block))

    def align_files(
        self,
        bitext: PathLike | None = None,
        target: PathLike | None = None,
        links: str = "posterior",
        settings: Overrides = None,
        workers: int | None = None,
        tokens: bool = False,
        scores: bool = False,
    ) -> Iterator[bytes]:
        """A line of `i-j` links for each input line. With `target`, `bitext` holds the source side alone.

        With neither, the training text is aligned. `settings` may change `text.tokenizer` and those under `input`. With
        `tokens`, each line is `source ||| target ||| links`. With `scores`, it starts with a score and a tab.
        """
        check_choice("--links", links, MODES)
        chosen = load_settings(ApplyingSettings, None, settings)
        return self._lines(
            self.read(bitext, target, chosen.input, chosen.text.tokenizer), links, workers, tokens, scores
        )

    def align_dataframe(
        self,
        dataframe: Frame,
        column: str | None = None,
        *,
        links: str = "posterior",
        scores: bool = False,
        settings: Overrides = None,
    ) -> Frame:
        """A Spark DataFrame with the columns that `align_corpus` adds. `column` names both sides, as in "en,fr"."""
        check_choice("--links", links, MODES)
        return annotate_dataframe(self, dataframe, column, settings, links=links, scores=scores)

    def splitting(self, tokenizer: BitextTokenizer = "auto") -> BitextTokenizer:
        return self._tokenizer if tokenizer == "auto" else tokenizer

    def read(
        self,
        bitext: PathLike | None,
        target: PathLike | None,
        settings: InputSettings,
        tokenizer: BitextTokenizer = "auto",
    ) -> Iterator[Bitext]:
        """With no `bitext`, the training text."""
        if bitext is None and target is not None:
            raise UserError("a target file goes with a source file")
        tokenizer = self.splitting(tokenizer)
        return self._read_shards() if bitext is None else open_bitext(bitext, target, settings, tokenizer, self.version)

    def _lines(
        self, blocks: Iterable[Bitext], links: str, workers: int | None, tokens: bool, scores: bool
    ) -> Iterator[bytes]:
        empty = 0
        for block in blocks:
            empty += int(np.count_nonzero(block[0].lengths == 0))
            found = self.align_block(block, links, workers)
            own = self.score_block(block, found if links == "posterior" else None, workers) if scores else None
            yield found.to_lines(block if tokens else (), own)
        if empty:
            given = "a score of 0" if scores else "an empty line"
            warn(f"{empty:,} of the pairs had an empty side or were skipped; each got {given}.")

    def _read_shards(self) -> Iterator[Bitext]:
        stored = [self.version.run.folder / name for name in self.version.facts.shards]
        for shard in self._training_text.shards if self._training_text else stored:
            if self.version.run.folder.stat() or not shard.stat():
                raise UserError("the model's training text is not at hand; name the bitext (when scoring, as --text)")
            source, target = read_shard(shard).values()
            yield source, target

    def align_block(self, block: Bitext, links: str = "posterior", workers: int | None = 1) -> Links:
        model = self._model
        block = readers.normalised(block, self.version.manifest.settings["text"]["fold_case"])
        read = unseen.reader(model, block)

        def find_links(as_read: Batch) -> Ints:
            pairs, *positions = as_read.locate(linked_cells(model, *read(as_read), links))
            return np.stack([as_read.lines[pairs], *positions])

        found = LocalEngine(workers).map(find_links, batches_of(block))
        lines, sources, targets = np.concatenate([np.zeros((3, 0), np.int64), *found], axis=1)
        return Links(offsets_of(np.bincount(lines, minlength=len(block[0]))), sources, targets)
