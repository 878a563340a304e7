"""EM, hard EM and direct gradient, for any model, on any pool of shards, resumable after every round."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from distcat.arrays import Float64s, offsets_of
from distcat.errors import DistcatError, several
from distcat.learn.distribution import Distribution
from distcat.learn.lbfgs import MEMORY, Minimiser, Point
from distcat.learn.model import UNIT, Differentiable, Model, ShardPool
from distcat.learn.settings import TrainingSettings
from distcat.progress import activity, notice
from distcat.store.work import Checkpoints

Weights = dict[str, Float64s]
_Round = dict[str, Any]  # what a checkpoint keeps: a Point's fields, less the gradient under EM
# L-BFGS can crawl for a round and then pick up, so one small change does not show convergence.
_CALM_ROUNDS = {"em": 1, "hard-em": 1, "gradient": 3}


@dataclass(frozen=True)
class Training:
    weights: Weights
    objectives: list[float]  # log-likelihood plus log prior: EM's before each M-step, the gradient's after each step
    ending: str  # "converged", "cap", "stalled" or "planned"


class _Layout:
    """All the distributions' weights as one vector."""

    def __init__(self, model: Model) -> None:
        self._shapes = {name: table.weight_shape for name, table in model.distributions.items()}
        self._cuts = offsets_of([np.prod(shape) for shape in self._shapes.values()])[1:-1]

    def join(self, weights: Mapping[str, Float64s]) -> Float64s:
        return np.concatenate([weights[name].ravel() for name in self._shapes], dtype=np.float64)

    def split(self, position: Float64s) -> Weights:
        parts = zip(self._shapes.items(), np.split(position, self._cuts), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}


def _expect(model: Model, pool: ShardPool, weights: Weights, hard: bool) -> tuple[float, Weights, Weights]:
    """The objective, the probabilities and the expected counts."""
    probabilities = model.probabilities(weights)
    priors = (table.log_prior(weights[name], probabilities[name]) for name, table in model.distributions.items())
    if not np.isfinite(prior := sum(priors) + sum(0 * table.sum() for table in probabilities.values())):
        raise DistcatError("training failed: a weight or a probability is not a number")
    counts, likelihood, _ = pool.expect(probabilities, hard)
    # A NaN in a kernel becomes the most negative integer.
    if any(table.min(initial=0) < 0 for table in counts.values()):
        raise DistcatError("training failed: an expected count is not a number")
    return likelihood / UNIT + float(prior), probabilities, {name: table / UNIT for name, table in counts.items()}


def marginal_loss(model: Model, pool: ShardPool, position: Float64s) -> Point:
    """The negated objective and its gradient, from one E-step."""
    layout = _Layout(model)
    weights = layout.split(position)
    objective, probabilities, counts = _expect(model, pool, weights, hard=False)
    gradients = {
        name: table.gradient(weights[name], probabilities[name], counts[name])
        for name, table in model.distributions.items()
        if isinstance(table, Differentiable)
    }
    return Point(position, -objective, -layout.join(gradients))


def _em_rounds(
    model: Model, pool: ShardPool, settings: TrainingSettings, position: Float64s, first: int
) -> Iterator[_Round]:
    # Dividing counts knows no penalty, so the objective must not have one for such a table.
    tables = {
        name: replace(table, penalty=0.0) if isinstance(table, Distribution) and table.features is None else table
        for name, table in model.distributions.items()
    }
    model, layout = replace(model, distributions=tables), _Layout(model)
    for done in count(first):
        weights = layout.split(position)
        objective, counts = _expect(model, pool, weights, hard=settings.trainer == "hard-em")[::2]
        position = layout.join(model.maximise(weights, counts, settings.m_steps, done))
        del weights, counts  # or they would be held through the next E-step
        yield {"position": position, "value": -objective}


def _gradient_rounds(model: Model, pool: ShardPool, position: Float64s, past: list[Point]) -> Iterator[_Round]:
    if not past:
        past = [marginal_loss(model, pool, position)]
        yield past[0]._asdict()
    minimiser = Minimiser(past[0])
    for point in past[1:]:
        minimiser.move_to(point)
    while minimiser.step(lambda trial: marginal_loss(model, pool, trial)):
        yield minimiser.point._asdict()


def _has_converged(objectives: list[float], settings: TrainingSettings) -> bool:
    calm = _CALM_ROUNDS[settings.trainer]
    changes = np.abs(np.diff(objectives[-calm - 1 :]))
    return len(changes) == calm and bool(changes.max() <= settings.tolerance * abs(objectives[-1]))


def train(
    model: Model,
    pool: ShardPool,
    settings: TrainingSettings,
    checkpoints: Checkpoints | None = None,
    title: str = "Training",
) -> Training:
    """Train from the model's start, or from where the checkpoints end."""
    layout, is_gradient = _Layout(model), settings.trainer == "gradient"
    needed = MEMORY + 1 if is_gradient else 1
    past = checkpoints.latest(needed) if checkpoints else []
    position = past[-1]["position"] if past else layout.join(model.start)
    objectives: list[float] = past[-1]["objectives"] if past else []
    if past:
        notice(f"{title}: resuming after round {len(objectives)}.")
    if is_gradient:
        points = [Point(state["position"], state["value"], state["gradient"]) for state in past]
        rounds = _gradient_rounds(model, pool, position, points)
    else:
        rounds = _em_rounds(model, pool, settings, position, len(objectives))

    with activity(title, settings.rounds - len(objectives), "rounds") as advance:
        while len(objectives) < settings.rounds and not _has_converged(objectives, settings):
            if (state := next(rounds, None)) is None:
                break
            position, objectives = state["position"], [*objectives, -state["value"]]
            if not np.isfinite(position).all():
                raise DistcatError("training failed: a weight is not a number")
            if checkpoints:
                checkpoints.append(len(objectives) - 1, state | {"objectives": objectives}, keep=needed)
            advance(1)

    done = several(len(objectives), "round")
    if not model.converges:
        ending, words = "planned", f"finished its {done}"
    elif _has_converged(objectives, settings):
        ending, words = "converged", f"converged after {done}"
    elif len(objectives) >= settings.rounds:
        ending, words = "cap", f"stopped at its cap of {done}, not converged"
    else:
        ending, words = "stalled", f"stopped after {done}, as no step improved the objective"
    notice(f"{title}: {words}.")
    return Training(layout.split(position), objectives, ending)
