"""From the two directions' posteriors to links."""

import numpy as np

from distcat.alignment.model.batches import Batch
from distcat.alignment.model.decoder import Side, candidates
from distcat.alignment.model.inference import Posterior
from distcat.alignment.model.stored import Trained
from distcat.arrays import Bools, Float32s, Int32s, Int64s, Ints
from distcat.compiled import kernel

MODES = ("posterior", "forward", "reverse", "intersection", "union", "grow-diag-final-and")

_THRESHOLD = 0.45
_BENEFIT_OF_DOUBT = 0.05  # what is left of a link that the other direction rules out
_NEIGHBOURS = np.array([(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])


def _posteriors(model: Trained, batch: Batch, emissions: Float32s) -> list[Posterior]:
    return [model.inference.posterior(batch, direction, emissions[direction], model.tables) for direction in (0, 1)]


def _advised(model: Trained, batch: Batch, emissions: Float32s, first: list[Posterior]) -> list[Posterior]:
    """Each direction looks again, now favouring the links that the other one found."""
    return _posteriors(model, batch, emissions * (np.stack([first[1].links, first[0].links]) + _BENEFIT_OF_DOUBT))


def described_cells(model: Trained, batch: Batch, emissions: Float32s) -> tuple[Int32s, Float32s]:
    """Those that might be links, and their cues."""
    assert model.decoder
    second = _advised(model, batch, emissions, first := _posteriors(model, batch, emissions))
    source, target = (
        Side(
            batch.offsets[side],
            traits.take(batch.ids[side], axis=0),
            first[1 - side].unlinked,
            first[1 - side].links,
            second[1 - side].links,
            emissions[1 - side],
        )
        for side, traits in enumerate(model.decoder.traits)
    )
    return candidates(source, target)


def linked_cells(model: Trained, batch: Batch, emissions: Float32s, mode: str) -> Ints:
    """In order."""
    if mode == "posterior" and model.decoder:
        cells, cues = described_cells(model, batch, emissions)
        return cells[model.decoder.network.log_odds(cues) > 0]
    first = _posteriors(model, batch, emissions)
    if mode == "posterior":
        second = _advised(model, batch, emissions, first)
        return np.flatnonzero(second[0].links + second[1].links > 2 * _THRESHOLD)
    forward, reverse = (_likeliest(own.links, own.unlinked, *batch.offsets, bool(d)) for d, own in enumerate(first))
    if mode == "grow-diag-final-and":
        return np.flatnonzero(grow_diag_final_and(forward, reverse, *batch.offsets))
    masks = {"forward": forward, "reverse": reverse, "intersection": forward & reverse, "union": forward | reverse}
    return np.flatnonzero(masks[mode])


@kernel
def _likeliest(
    links: Float32s, unlinked: Float32s, source_offsets: Int64s, target_offsets: Int64s, is_reverse: bool
) -> Bools:
    """Each generated word's most probable link, unless the null word is more probable still."""
    chosen, start = np.zeros(len(links), np.bool_), 0
    for pair in range(len(source_offsets) - 1):
        sources = source_offsets[pair + 1] - source_offsets[pair]
        targets = target_offsets[pair + 1] - target_offsets[pair]
        given, generated = (targets, sources) if is_reverse else (sources, targets)
        for j in range(generated):
            most, best = unlinked[(source_offsets[pair] if is_reverse else target_offsets[pair]) + j], -1
            for i in range(given):
                cell = start + (j * targets + i if is_reverse else i * targets + j)
                if links[cell] > most:
                    most, best = links[cell], cell
            if best >= 0:
                chosen[best] = True
        start += sources * targets
    return chosen


@kernel
def grow_diag_final_and(forward: Bools, reverse: Bools, source_offsets: Int64s, target_offsets: Int64s) -> Bools:
    """To the intersection, add links of the union that touch it and bring in a word, then any that bring in two."""
    chosen, start = np.zeros(len(forward), np.bool_), 0
    for pair in range(len(source_offsets) - 1):
        sources = source_offsets[pair + 1] - source_offsets[pair]
        targets = target_offsets[pair + 1] - target_offsets[pair]
        has_source, has_target = np.zeros(sources, np.bool_), np.zeros(targets, np.bool_)
        queue, queued = np.empty(sources + targets, np.int64), 0  # each link brings in a word, so it is long enough
        for cell in range(sources * targets):
            if forward[start + cell] and reverse[start + cell]:
                chosen[start + cell] = has_source[cell // targets] = has_target[cell % targets] = True
                queue[queued], queued = cell, queued + 1
        done = 0
        while done < queued:
            for step in range(len(_NEIGHBOURS)):
                i, j = queue[done] // targets + _NEIGHBOURS[step, 0], queue[done] % targets + _NEIGHBOURS[step, 1]
                cell, is_inside = i * targets + j, 0 <= i < sources and 0 <= j < targets
                is_in_union = is_inside and (forward[start + cell] or reverse[start + cell])
                if is_in_union and not (has_source[i] and has_target[j]):
                    chosen[start + cell] = has_source[i] = has_target[j] = True
                    queue[queued], queued = cell, queued + 1
            done += 1
        for links in (forward, reverse):
            for cell in range(sources * targets):
                if links[start + cell] and not (has_source[cell // targets] or has_target[cell % targets]):
                    chosen[start + cell] = has_source[cell // targets] = has_target[cell % targets] = True
        start += sources * targets
    return chosen
