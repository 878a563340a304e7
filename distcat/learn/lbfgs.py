"""L-BFGS one step at a time. Its whole state is its last few points, so it resumes exactly from a checkpoint."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Float64s, Floats

MEMORY = 10
_TRIALS = 20
_LEAST_CURVATURE = 1e-12  # changes smaller than this are rounding, and their squares vanish in float32
_ENOUGH_DECREASE, _ENOUGH_FLATTENING = 1e-4, 0.9


class Point(NamedTuple):
    position: Float64s
    value: float
    gradient: Float64s


Objective = Callable[[Float64s], Point]


class Minimiser:
    def __init__(self, start: Point, inverse_curvature: Float32s | None = None) -> None:
        """`inverse_curvature` is a diagonal preconditioner."""
        self.point = start
        self._diagonal = inverse_curvature
        self._changes: deque[tuple[Float32s, Float32s, float]] = deque(maxlen=MEMORY)

    def move_to(self, point: Point) -> None:
        step = (point.position - self.point.position).astype(np.float32)
        turn = (point.gradient - self.point.gradient).astype(np.float32)
        self._changes.append((step, turn, float(step @ turn)))
        self.point = point

    def _direction(self) -> Float64s:
        changes = [change for change in self._changes if change[2] > _LEAST_CURVATURE]
        direction = -self.point.gradient.astype(np.float32)
        shares = []
        for step, turn, curvature in reversed(changes):
            shares.append(float(step @ direction) / curvature)
            direction -= shares[-1] * turn
        if self._diagonal is not None:
            direction *= self._diagonal
        if changes:
            _, turn, curvature = changes[-1]
            scaled = turn if self._diagonal is None else self._diagonal * turn
            direction *= curvature / max(float(turn @ scaled), _LEAST_CURVATURE)
        elif self._diagonal is None:
            direction /= max(float(np.linalg.norm(direction)), 1.0)
        for (step, turn, curvature), share in zip(changes, reversed(shares), strict=True):
            direction += (share - float(turn @ direction) / curvature) * step
        return direction.astype(np.float64)

    def step(self, objective: Objective) -> bool:
        """Move to a lower point, by a line search for the weak Wolfe conditions. False if none was found."""
        here, direction = self.point, self._direction()
        slope = float(here.gradient @ direction)
        if not slope < 0:
            return False
        length, too_short, too_long, best = 1.0, 0.0, np.inf, None
        for _ in range(_TRIALS):
            there = objective(here.position + length * direction)
            if not there.value <= here.value + _ENOUGH_DECREASE * length * slope:
                too_long = length
                if best is not None:
                    break
            else:
                too_short, best = length, there
                if too_long < np.inf or there.gradient @ direction >= _ENOUGH_FLATTENING * slope:
                    break
            length = too_long / 3 if too_long < np.inf else 3 * too_short
        if best is not None:
            self.move_to(best)
        return best is not None


def minimise(objective: Objective, start: Float64s, steps: int, curvature: Floats | None = None) -> Float64s:
    """The position after at most so many steps, in the shape of `start`. `curvature` preconditions them."""
    inverse = None if curvature is None else (1 / curvature).ravel().astype(np.float32)
    minimiser = Minimiser(objective(start.ravel()), inverse)
    for _ in range(steps):
        if not minimiser.step(objective):
            break
    return minimiser.point.position.reshape(start.shape)
