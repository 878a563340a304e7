from distcat import Word
from distcat.categories.demo import drawn


def test_the_demo_goes_from_text_to_a_tree(distcat, tmp_path):
    done = distcat("demo", "--out", tmp_path / "run")
    assert "Tokenizer: unicode" in done.stderr
    assert any({"the", "a", "an"} <= set(line.split()) for line in done.stdout.splitlines())
    assert "The/DET function/NOUN" in done.stdout
    assert "└─ . (punct)" in done.stdout
    assert distcat("tag", tmp_path / "run", "--format", "upos", input="the\n").stdout == "the/DET\n"


def test_a_tree_is_drawn_with_each_word_under_its_head():
    arcs = ("the", 2, "det"), ("dog", 3, "nsubj"), ("saw", 0, "root"), ("a", 5, "det"), ("cat", 3, "obj")
    assert list(drawn([Word(text, "X", head, relation, "O") for text, head, relation in arcs])) == [
        "saw (root)",
        "├─ dog (nsubj)",
        "│  └─ the (det)",
        "└─ cat (obj)",
        "   └─ a (det)",
    ]
