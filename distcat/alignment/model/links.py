"""From the two directions' posteriors to links."""

import numpy as np

from distcat.alignment.model.batches import Batch
from distcat.alignment.model.inference import Inference, Tables
from distcat.arrays import Bools, Float64s, Int64s
from distcat.compiled import kernel

MODES = ("posterior", "forward", "reverse", "intersection", "union", "grow-diag-final-and")

_THRESHOLD = 0.45
_BENEFIT_OF_DOUBT = 0.05  # what is left of a link that the other direction rules out
_NEIGHBOURS = np.array([(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])


def linked_cells(inference: Inference, tables: Tables, batch: Batch, emissions: Float64s, mode: str) -> Bools:
    """Whether each cell is a link."""
    first = [inference.posterior(batch, direction, emissions[direction], tables) for direction in (0, 1)]
    if mode == "posterior":
        # Each direction looks again, now favouring the links that the other one found.
        advised = [emissions[direction] * (first[1 - direction].links + _BENEFIT_OF_DOUBT) for direction in (0, 1)]
        second = [inference.posterior(batch, d, advised[d], tables).links for d in (0, 1)]
        return second[0] + second[1] > 2 * _THRESHOLD
    forward, reverse = (_likeliest(own.links, own.unlinked, *batch.offsets, bool(d)) for d, own in enumerate(first))
    if mode == "grow-diag-final-and":
        return grow_diag_final_and(forward, reverse, *batch.offsets)
    return {"forward": forward, "reverse": reverse, "intersection": forward & reverse, "union": forward | reverse}[mode]


@kernel
def _likeliest(
    links: Float64s, unlinked: Float64s, source_offsets: Int64s, target_offsets: Int64s, is_reverse: bool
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
