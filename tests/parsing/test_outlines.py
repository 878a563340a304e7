from distcat.parsing.model.trees import NO_HEAD
from distcat.parsing.outlines import outline


def test_each_word_is_under_its_head():
    lines = outline(["the", "dog", "saw", "a", "cat"], [2, 3, 0, 5, 3])
    assert list(lines) == ["saw", "├─ dog", "│  └─ the", "└─ cat", "   └─ a"]


def test_no_word_is_lost_from_a_deep_tree_or_an_unparsed_sentence():
    assert list(outline(["w"] * 1000, range(1000)))[-1] == "   " * 998 + "└─ w"
    assert list(outline("ab", [NO_HEAD, NO_HEAD])) == ["a", "b"]
