"""Kernels are loaded through numba's internals, so these must pass before pyproject.toml admits a newer numba."""

import os
import subprocess
import sys

PROGRAM = """
import sys
import numpy as np
from distcat.compiled import kernel

@kernel
def scaled(number):
    out = np.empty(1)
    out[0] = np.log1p(number) * {}
    return out

for number in sys.argv[1:]:
    found = scaled(eval(number))
    print(round(found[0], 2), "numba.np.polynomial.polynomial_core" in sys.modules)
"""


def test_a_cached_kernel_needs_no_compiler_until_its_types_or_its_source_change(tmp_path):
    def run(*numbers):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, program, *numbers], env=environment, text=True).splitlines()

    (program := tmp_path / "program.py").write_text(PROGRAM.format(1))
    assert run("1") == ["0.69 True"]
    assert run("1", "2.0") == ["0.69 False", "1.1 True"]
    program.write_text(PROGRAM.format(10))
    assert run("1") == ["6.93 True"]
