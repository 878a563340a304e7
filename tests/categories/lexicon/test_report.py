import json
import re
from pathlib import Path

import numpy as np
import pytest

from distcat import Lexicon, Teacher, UserError, induce, report
from distcat.categories.lexicon.report import figures
from distcat.categories.pages import content
from distcat.cluster.merge import merge_tree, tree_paths
from distcat.cluster.ward import information_along
from tests.toy import CLASSES, toy_conllu, toy_sentences, toy_text


def test_a_cut_of_the_drawn_tree_gives_the_merged_classes():
    pairs = np.random.default_rng(0).integers(0, 50, (13, 13))
    information = information_along(pairs, merges := merge_tree(pairs))
    tree, paths = figures.dendrogram(merges), tree_paths(merges)
    assert tree.order == sorted(range(12), key=paths.__getitem__)
    groups = {leaf: [leaf] for leaf in range(12)}
    for node, (upper, lower) in enumerate(merges, 12):
        groups[node] = groups.pop(upper) + groups.pop(lower)
        drawn = np.split(tree.order, np.flatnonzero(np.array(tree.splits) <= len(groups))[1:])
        assert sorted(group.tolist() for group in drawn) == sorted(groups.values())
    kept = figures.information_kept(information)
    assert kept == sorted(kept) and kept[-1] == 100


def test_the_heat_map_follows_the_trees_order():
    rows = content.transition_rows(np.array([[0, 4, 0], [1, 0, 3], [9, 0, 0]]), [1, 0])
    assert rows == [[[1, 1], [1, 3]], [[0], [4]], [[1], [9]]]


def test_the_page_is_whole_and_words_stay_text(run, tmp_path):
    (tmp_path / "gold.conllu").write_text(toy_conllu(50).replace("ADP", "<b>"))
    Lexicon(run).name(0, "<u>name")
    text = Path(report(run, gold=tmp_path / "gold.conllu")).read_text()
    assert all(part in text for part in ("Changes since version 1", "Many-to-one", "&lt;b&gt;", "&lt;script&gt;"))
    assert not any(part in text for part in ("<b>", "<u>", "<img", "\x1b", "http:", "https:", "url("))
    assert text.count("<script") == text.count("</script") == 2


def test_the_page_shows_what_people_have_said(run):
    teacher, category = Teacher(run), Lexicon(run).lookup("dog")[0]["category"]
    teacher.teach([("dog", "INTJ")])
    teacher.split(category, ["dog"], spread=False)
    teacher.merge(gone := (category + 1) % CLASSES, category)
    text = Path(report(run)).read_text()
    data = json.loads(re.search('type="application/json">(.*?)</script>', text)[1])
    assert next(row[2:] for row in data["words"] if row[0] == "dog") == [[[CLASSES, 100]], ["INTJ", 1]]
    assert data["transitions"][data["order"].index(gone)] == [[], []] and f'id="c{CLASSES}"' in text


def test_gold_without_tags_is_refused(run, tmp_path):
    (tmp_path / "plain.txt").write_text(toy_text(5))
    with pytest.raises(UserError, match="no gold tags"):
        report(run, gold=tmp_path / "plain.txt")


def test_an_untrained_run_of_two_classes_states_the_cap_on_search(tmp_path, monkeypatch):
    induce(toy_sentences(100), tmp_path, classes=2, settings={"train.rounds": 0})
    monkeypatch.setattr(content, "SEARCHABLE_WORDS", 10)
    text = Path(report(tmp_path)).read_text()
    assert "the 10 most frequent words" in text and "was not trained" in text
