import pytest

from distcat import UserError
from distcat.alignment.gold import read_gold
from distcat.errors import DistcatWarning
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from tests.io.test_readers import saved


def links(folder, content, first=None):
    lines, _ = read_gold(find_sources(saved(folder, "gold", content), InputSettings()), InputSettings(), first)
    return [(line.sure, line.possible - line.sure) for line in lines]


def test_links_without_a_zero_count_from_one(tmp_path):
    with pytest.warns(DistcatWarning, match="count from 1"):
        assert links(tmp_path, "1-1 2?3\n" * 5) == links(tmp_path, "0-0 1?2\n" * 5) == [({(0, 0)}, {(1, 2)})] * 5
    assert links(tmp_path, "1-1\n" * 5, first=0) == [({(1, 1)}, set())] * 5
    with pytest.warns(DistcatWarning, match="few, so .* count from 0"):
        assert links(tmp_path, "1-1\n") == [({(1, 1)}, set())]


def test_a_zero_that_may_mean_no_word_must_be_explained(tmp_path):
    with pytest.raises(UserError, match="links_from"):
        links(tmp_path, "1-1 0-2\n" * 5)
    assert links(tmp_path, "1-1 0-2\n" * 5, first=1) == [({(0, 0)}, set())] * 5


def test_a_line_for_each_link(tmp_path):
    rows = "0001 1 1 S\n0001 2 0 S\n0003 2 1 P 0.5\n0001 2 3\n"
    assert links(tmp_path, rows) == [({(0, 0), (1, 2)}, set()), (set(), set()), (set(), {(1, 0)})]
    with pytest.raises(UserError, match="line 5: expected a pair"):
        links(tmp_path, rows + "1-1\n")
