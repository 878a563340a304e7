import re
import sys

import pytest

from distcat.cli.console import print_table

ROWS = [("猫猫猫", 3, "a\tb"), (), ("e\u0301", 1200000, None)]
TABLE = "word      count  note\n猫猫猫        3  a\\tb\n\ne\u0301       1200000\n"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_terminal_and_a_pipe_get_the_same_columns(capsys, monkeypatch, is_terminal):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    print_table(("word", "count", "note"), ROWS)
    plain = re.sub(r"\x1b\[\d*m", "", capsys.readouterr().out)
    assert re.sub(" +\n", "\n", plain) == TABLE
