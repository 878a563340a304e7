import numpy as np
import pytest

from distcat import DistcatWarning, Execution, Teacher, UserError, evaluate, induce, load, parse
from tests.parsing.trees import is_projective_tree, rows_in, treebank, with_cells

USING = {"use_trees": True}


def conllu(sentences):
    return "".join("".join("\t".join(row) + "\n" for row in rows) + "\n" for rows in sentences)


def in_own_style(text):
    """Against all that the scorer knows, an adposition heads its noun, and an adjective is called a compound."""
    for rows in (sentences := rows_in(text)):
        for row in rows:
            row[7] = {"ADJ": "compound:own", "DET": "det", "PUNCT": "punct", "VERB": "root"}.get(row[3], "obl")
        for row in (row for row in rows if row[3] == "ADP"):
            noun = rows[int(row[6]) - 1]
            row[6], noun[6] = noun[6], row[0]
    return conllu(sentences)


def sentence(words, tags, heads, relations="_ " * 9):
    cells = zip(*(column.split() for column in (words, tags, heads, relations)), strict=False)
    return conllu(
        [[[str(n), word, "_", tag, "_", "_", *arc, "_", "_"] for n, (word, tag, *arc) in enumerate(cells, 1)]]
    )


def saved(folder, text, name="text.conllu"):
    (folder / name).write_text(text)
    return folder / name


def printed(parser, paths=None):
    return rows_in(b"".join(parser.parse_files(paths)).decode())


def agreement(found, gold):
    pairs = zip(*(sum(sentences, []) for sentences in (found, gold)), strict=True)  # noqa: RUF017
    return np.mean([(ours[6], ours[7]) == (right[6], right[7].partition(":")[0]) for ours, right in pairs])


@pytest.fixture(scope="module")
def halves():
    return in_own_style(treebank(25, seed=1)), in_own_style(treebank(200, seed=2))


def test_trees_teach_their_style_only_when_the_user_says(halves, tmp_path, distcat):
    given, rest = halves
    file = saved(tmp_path, given + with_cells(rest, "_", 6, 7))
    assert agreement(printed(parse(file))[25:], rows_in(rest)) < 0.7
    found = rows_in(distcat("parse", file, "--out", tmp_path / "run", "--use-trees").stdout)
    assert found[:25] == rows_in(given)
    assert agreement(found[25:], rows_in(rest)) > 0.95
    assert "for learning" in distcat("parse", file, "--model", tmp_path / "run", "--use-trees", status=2).stderr


def test_they_are_observed_counts_in_the_grammar(tmp_path):
    file = saved(tmp_path, sentence("the dog barks", "DET NOUN VERB", "0 1 1"))
    rows = parse(file, settings=USING | {"train.features": False}).grammar.lexicon().to_pylist()
    assert [row["word"] for row in rows if row["root"] > 0.999] == ["DET"]
    assert [row["word"] for row in rows if row["has_right"] > 0.001] == ["DET"]


def test_shards_change_nothing_and_a_changed_tree_gives_a_new_version(halves, tmp_path):
    file, run = saved(tmp_path, halves[0] + with_cells(halves[1], "_", 6, 7)), tmp_path / "run"
    cut = parse(file, settings=USING | {"input.shard_bytes": 4000}, execution=Execution(2))
    assert parse(file, run, settings=USING).version.manifest.files == cut.version.manifest.files
    assert parse(file, run, settings=USING).version.number == 1
    file.write_text(file.read_text().replace("\tdet\t", "\tamod\t", 1))
    assert parse(file, run, settings=USING).version.number == 2


def test_their_tags_teach_the_tagger_of_raw_text(halves, tmp_path):
    given, rest = halves
    raw = saved(tmp_path, "".join(" ".join(row[1] for row in rows) + "\n" for rows in rows_in(rest)), "raw.txt")
    settings = USING | {"induce.classes": 6, "induce.config": "fast"}
    parse([saved(tmp_path, given), raw], tmp_path / "run", settings=settings).save(tmp_path / "saved.zip")
    found = printed(load(tmp_path / "run"), raw)
    assert found == printed(load(tmp_path / "saved.zip"), raw)
    assert agreement(found, rows_in(rest)) > 0.9
    assert [row[3] for row in found[0]] == [row[3] for row in rows_in(rest)[0]]
    assert Teacher(tmp_path / "run/categories").progress()["answers"] == 0


def test_a_file_that_is_tagged_only_at_its_start_gets_a_tagger(halves, tmp_path):
    file = saved(tmp_path, halves[1] + with_cells(halves[0], "_", 3, 6, 7))
    found = printed(parse(file, settings=USING | {"induce.classes": 6, "induce.config": "fast"}))
    assert [row[3] for row in found[-1]] == [row[3] for row in rows_in(halves[0])[-1]]
    other = induce(file, classes=6, config="fast")
    assert agreement(printed(parse(file, categories=other, settings=USING))[200:], rows_in(halves[0])) > 0.9


def test_whole_trees_are_kept_and_partial_ones_completed(corpus, tmp_path):
    crossing = sentence("a , b c", "NOUN PUNCT VERB NOUN", "3 4 0 1", "nsubj:pass punct root orphan")
    partial = sentence("the dog sees , cats", "DET NOUN VERB PUNCT NOUN", "_ 1 _ _ 4", "_ appos _ _ obj")
    text = crossing + partial + sentence("!", "PUNCT", "0") + with_cells(corpus.read_text(), "_", 6, 7)
    first, second, mark, *_ = printed(parse(saved(tmp_path, text), settings=USING))
    assert [first] == rows_in(crossing)
    assert (second[1][6:8], mark[0][6:8]) == (["1", "appos"], ["0", "root"])
    assert is_projective_tree([int(row[6]) for row in second])
    assert "_" not in [row[7] for row in second]


def test_a_tree_holds_for_the_text_that_it_was_copied_from(tmp_path):
    lines = [" ".join(row[1] for row in rows) for rows in rows_in(treebank(40))]
    raw = saved(tmp_path, "\n".join(["the cafe\u0301 runs .", *lines]), "raw.txt")
    copied = sentence("the caf\xe9 runs .", "DET NOUN VERB PUNCT", "0 1 1 1", "root nsubjj root punct")
    with pytest.warns(DistcatWarning, match="not universal ones: nsubjj$"):
        settings = USING | {"induce.classes": 6, "induce.config": "fast"}
        parser = parse([raw, gold := saved(tmp_path, copied)], settings=settings)
    found = printed(parser, raw)[0]
    assert [row[6:8] for row in found[:2]] == [["0", "root"], ["1", "nsubjj"]]
    assert found[2][6] == "1"
    assert found[2][7] != "root"
    with pytest.warns(DistcatWarning, match="given the trees of 1 of these"):
        assert evaluate(parser, gold)["uas"] == 100


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        ("2 0 4", "line 7: a HEAD must be"),
        ("0 x _", "line 6: a HEAD"),
        ("0 1 0", "line 7: only one"),
        ("0 3 2", "line 6: .* circle"),
    ],
)
def test_what_is_no_tree_is_refused_or_set_aside(tmp_path, heads, message):
    file = saved(tmp_path, sentence("a b c", "DET NOUN VERB", "2 3 0") + sentence("d e f", "DET NOUN VERB", heads))
    with pytest.raises(UserError, match=message):
        parse(file, settings=USING)
    with pytest.warns(DistcatWarning, match="Took no tree"):
        parser = parse(file, settings=USING | {"input.skip_bad_rows": True})
    assert is_projective_tree([int(row[6]) for row in printed(parser)[1]])


def test_requests_that_cannot_be_met(corpus, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="the input has none"):
        parse(saved(tmp_path, with_cells(corpus.read_text(), "_", 6)), settings=USING)
    with pytest.raises(UserError, match="needs the scorer"):
        parse(corpus, config="berg-kirkpatrick", settings=USING)
    monkeypatch.setattr("distcat.parsing.corrected.MOST_TOKENS", 100)
    with pytest.raises(UserError, match="at most"):
        parse(corpus, settings=USING)
