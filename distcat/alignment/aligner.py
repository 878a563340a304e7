"""A stored aligner, applied to sentence pairs."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.alignment import bitext as readers
from distcat.alignment.bitext import Bitext, TokenPairs
from distcat.alignment.model import unseen
from distcat.alignment.model.batches import Batch, batches_of
from distcat.alignment.model.inference import Inference, Tables
from distcat.alignment.model.links import MODES, linked_cells
from distcat.alignment.model.stored import read_aligner
from distcat.arrays import Array, offsets_of
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.progress import warn
from distcat.settings import check_choice, load_settings
from distcat.store.location import Location
from distcat.store.run import Version
from distcat.text.sentences import STRING, as_lines, joined, text
from distcat.text.shards import read_shard


class Links(NamedTuple):
    """The links of a block of sentence pairs, in order of source position."""

    offsets: Array
    sources: Array
    targets: Array

    def to_lists(self) -> list[list[tuple[int, int]]]:
        links = list(zip(self.sources.tolist(), self.targets.tolist(), strict=True))
        return [links[start:stop] for start, stop in zip(self.offsets, self.offsets[1:], strict=False)]

    def to_lines(self) -> bytes:
        positions = (pa.array(side).cast(STRING) for side in (self.sources, self.targets))
        return as_lines(joined(pc.binary_join_element_wise(*positions, text("-")), self.offsets, " "))


def open_bitext(bitext: PathLike, target: PathLike | None, settings: InputSettings) -> Iterator[Bitext]:
    if target is None:
        return readers.read_files(find_sources([bitext], settings), settings)
    return readers.read_parallel(readers.find_parallel(bitext, target, settings), settings)


class Aligner:
    """A link is (source position, target position), counted from 0. `links` says how the two directions combine."""

    def __init__(self, version: Version, shards: list[Location] | None = None) -> None:
        self.version = version
        self._shards = shards or [version.run.folder / name for name in version.manifest.facts["shards"]]

    @cached_property
    def _model(self) -> tuple[Inference, Tables]:
        return read_aligner(self.version)

    def align(self, pairs: TokenPairs, links: str = "posterior") -> list[list[tuple[int, int]]]:
        """The links of each (source tokens, target tokens)."""
        check_choice("--links", links, MODES)
        return [one for block in readers.read_token_pairs(pairs) for one in self.align_block(block, links).to_lists()]

    def align_files(
        self,
        bitext: PathLike | None = None,
        target: PathLike | None = None,
        links: str = "posterior",
        settings: Mapping[str, Any] | None = None,
        workers: int | None = None,
    ) -> Iterator[bytes]:
        """A line of `i-j` links for each input line. With `target`, `bitext` holds the source side alone.

        With neither, the training text is aligned. `settings` may change those under `input`.
        """
        check_choice("--links", links, MODES)
        reading = load_settings(ReadingSettings, None, settings).input
        return self._lines(self.read(bitext, target, reading), links, workers)

    def read(self, bitext: PathLike | None, target: PathLike | None, settings: InputSettings) -> Iterator[Bitext]:
        """With no `bitext`, the training text."""
        if bitext is None and target is not None:
            raise UserError("a target file goes with a source file")
        return self._training_text() if bitext is None else open_bitext(bitext, target, settings)

    def _lines(self, blocks: Iterable[Bitext], links: str, workers: int | None) -> Iterator[bytes]:
        empty = 0
        for block in blocks:
            empty += int(np.count_nonzero(block[0].lengths == 0))
            yield self.align_block(block, links, workers).to_lines()
        if empty:
            warn(f"{empty:,} of the pairs had an empty side or were skipped; each got an empty line.")

    def _training_text(self) -> Iterator[Bitext]:
        for shard in self._shards:
            if not shard.stat():
                raise UserError(
                    f"{self.version.run.folder} no longer holds its training text; name the bitext (--text)"
                )
            source, target = read_shard(shard).values()
            yield source, target

    def align_block(self, block: Bitext, links: str = "posterior", workers: int | None = 1) -> Links:
        inference, tables = self._model
        block = readers.normalised(block, self.version.manifest.settings["text"]["fold_case"])
        sides = [unseen.ids_with_stand_ins(inference.vocabularies[side], block[side].words) for side in (0, 1)]
        twins = unseen.unseen_twins(block, [is_known for _, is_known in sides])

        def find_links(as_read: Batch) -> Array:
            batch = as_read.renumbered([ids for ids, _ in sides])
            emissions = inference.emissions(batch, tables)[1]
            emissions[:, unseen.copied_cells(as_read, twins)] = unseen.COPY_PROBABILITY
            pairs, *positions = batch.locate(np.flatnonzero(linked_cells(inference, tables, batch, emissions, links)))
            return np.stack([batch.lines[pairs], *positions])

        found = LocalEngine(workers).map(find_links, batches_of(block))
        lines, sources, targets = np.concatenate([np.zeros((3, 0), np.int64), *found], axis=1)
        return Links(offsets_of(np.bincount(lines, minlength=len(block[0]))), sources, targets)
