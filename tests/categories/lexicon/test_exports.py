import csv
import io
import os

import pyarrow.parquet as pq
import pytest

from distcat import Lexicon, UserError
from tests.categories.lexicon.awkward import FORMULAS, SPACED


@pytest.fixture
def unspaced(grown_run):
    return [row for row in pq.read_table(grown_run / "lexicon.parquet").to_pylist() if row["word"] not in SPACED]


def test_brown(grown_run, unspaced, distcat):
    done = distcat("export", grown_run, "--format", "brown")
    rows = sorted(unspaced, key=lambda row: (row["path"], -row["count"]))
    assert done.stdout == "".join("{path}\t{word}\t{count}\n".format_map(row) for row in rows)
    assert "left out 2" in done.stderr


def test_mkcls(grown_run, unspaced, tmp_path):
    Lexicon(grown_run).export("mkcls", tmp_path / "classes")
    assert (tmp_path / "classes").read_text() == "".join(f"{row['word']}\t{row['category'] + 2}\n" for row in unspaced)


def test_tsv_holds_no_formulas(run, distcat):
    Lexicon(run).name(0, "=name")
    for command in (("export", run), ("sql", run, 'SELECT word AS "=w", name FROM lexicon, categories')):
        rows = list(csv.reader(io.StringIO(distcat(*command).stdout), delimiter="\t"))
        cells = {cell for row in rows for cell in row}
        assert len(set(map(len, rows))) == 1
        assert cells >= {"'=name", *SPACED, *("'" + formula for formula in FORMULAS)}
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_an_export_replaces_nothing_that_it_should_not(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(run / "lexicon.parquet")
    for out in (run / "lexicon.parquet", run / "manifests/000001.json", tmp_path / "link", tmp_path / "pipe", tmp_path):
        with pytest.raises(UserError):
            Lexicon(run).export("tsv", out)
