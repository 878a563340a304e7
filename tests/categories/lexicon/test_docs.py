"""The examples in the lexicon's page of the manual, run as they stand."""

import pyarrow.parquet as pq
import pytest

from distcat import Lexicon
from tests.manual import blocks_of, run_block


def run_example(containing, run):
    [(language, code)] = [block for block in blocks_of("docs/lexicon.md") if containing in block[1]]
    return run_block(language, code.replace("RUN", str(run)), run.parent)


def result_of(containing, run):
    return run_example(containing, run)["result"]


@pytest.mark.parametrize(
    "reader", ["duckdb", "pandas.read_parquet", pytest.param("pyspark", marks=pytest.mark.cluster)]
)
def test_other_tools_read_the_lexicon(grown_run, reader, request):
    if reader == "pyspark":
        request.getfixturevalue("spark")
    assert result_of(reader, grown_run) == [row["word"] for row in Lexicon(grown_run).describe(0, 3)["frequent"]]


def test_the_python_example(run):
    assert result_of("distcat.Lexicon", run)[0] == "the"


def test_the_query(grown_run):
    assert run_example("distcat sql", grown_run).startswith("category\tname\ttokens\n")


def test_tsv_reads_back_exactly(run):
    run_example("distcat export", run)
    assert result_of("read_csv", run) == pq.read_table(run / "lexicon.parquet")["word"].to_pylist()
