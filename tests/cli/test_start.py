"""Commands start quickly, because they import only what they need."""

import os
import subprocess
import sys

import pytest

from tests.toy import toy_text

NEVER = {"pandas", "pyspark", "ray", "jinja2", "rich.progress", "numpy.f2py", "numpy.testing", "urllib.request"}
HEAVY = {"numpy", "pyarrow", "pyarrow.compute", "pyarrow.dataset", "duckdb", "scipy", "scipy.linalg", "numba"}
HEAVY |= {"rich.table", "regex", "icu4py", "wcmatch", "distcat.io.formats", "distcat.job"}
ARROW = {"numpy", "pyarrow", "pyarrow.compute"}
WORD = toy_text().split()[0]


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (["--help"], {"rich.table"}),
        (["versions", "RUN"], {"numpy", "pyarrow"}),
        (["lookup", "RUN", WORD], ARROW),
        (["lookup", "RUN", "unheard"], ARROW | {"scipy"}),
        (["similar", "RUN", WORD], ARROW),
        (["examples", "RUN", WORD], ARROW | {"scipy"}),
        (["classes", "RUN", "0"], ARROW | {"scipy"}),
        (["sql", "RUN", "SELECT count(*) FROM lexicon"], ARROW | {"duckdb", "pyarrow.dataset"}),
    ],
)
def test_a_query_imports_no_heavy_module_that_it_can_do_without(toy_run, arguments, needed):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import distcat.__main__"
    command = [sys.executable, "-c", script, *(os.fspath(toy_run) if one == "RUN" else one for one in arguments)]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    assert (NEVER | HEAVY) & set(loaded) == needed


def test_what_was_put_off_is_still_there_for_a_template():
    script = """
from distcat.cli.libraries import start_lightly
start_lightly()
import numpy as np, scipy.sparse
np.testing.assert_equal(np.polynomial.Polynomial([1, 2])(3), 7)
from numpy.testing import assert_equal
assert np.testing.assert_equal is assert_equal
"""
    subprocess.run([sys.executable, "-c", script], check=True)
