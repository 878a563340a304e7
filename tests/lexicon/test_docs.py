"""The examples in the lexicon's page of the manual, run as they stand."""

import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from distcat import Lexicon

PAGE = (Path(__file__).parents[2] / "docs/lexicon.md").read_text()


def example(containing, run):
    [code] = [block for block in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if containing in block]
    return code.replace("RUN", str(run))


def result_of(containing, run):
    exec(example(containing, run), variables := {})
    return variables["result"]


@pytest.mark.parametrize(
    "reader", ["duckdb", "pandas.read_parquet", pytest.param("pyspark", marks=pytest.mark.cluster)]
)
def test_other_tools_read_the_lexicon(grown_run, reader, request):
    if reader == "pyspark":
        request.getfixturevalue("spark")
    assert result_of(reader, grown_run) == [row["word"] for row in Lexicon(grown_run).describe(0, 3)["frequent"]]


def test_the_python_example(run):
    assert result_of("distcat.Lexicon", run)[0] == "the"


def test_the_query(grown_run, distcat):
    assert distcat(*shlex.split(example("distcat sql", grown_run))[1:]).stdout.startswith("category\tname\ttokens\n")


def test_tsv_reads_back_exactly(run, distcat):
    distcat(*shlex.split(example("distcat export", run))[1:])
    assert result_of("read_csv", run) == pq.read_table(run / "lexicon.parquet")["word"].to_pylist()
