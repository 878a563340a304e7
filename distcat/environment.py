"""Settings that come from environment variables."""

import os
from contextlib import suppress

from distcat.errors import UserError

_LONGEST_WAIT = 1e8  # three years; the clients' clocks overflow on much more


def seconds_in(variable: str, default: float) -> float:
    value = os.environ.get(variable) or default
    with suppress(ValueError):
        if float(value) >= 0:
            return min(float(value), _LONGEST_WAIT)
    raise UserError(f"{variable} must be a number of seconds, such as {default}, not {value!r}")
