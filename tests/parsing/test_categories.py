import shutil

import numpy as np
import pyarrow as pa
import pytest

from distcat import Execution, UserError, evaluate, induce, load, parse
from distcat.parsing.model.induced import closed_categories, count_usage, guess_groups
from distcat.text.sentences import Sentences
from tests.parsing.trees import WORDS, heads_in, is_projective_tree, rows_in, treebank


@pytest.fixture(scope="module")
def raw(corpus):
    path = corpus.with_suffix(".txt")
    path.write_text("".join(" ".join(row[1] for row in rows) + "\n" for rows in rows_in(corpus.read_text())))
    return path


@pytest.fixture(scope="module")
def categories(raw):
    induce(raw, raw.parent / "categories", classes=6, config="fast")
    return raw.parent / "categories"


def test_closed_categories_have_few_words():
    rows = {"word": ["the", "a", "dog", "cat", "fox", "owl", "!"], "count": [30, 10, *[10] * 4, 900]}
    lexicon = pa.table(rows | {"category": [0, 0, 1, 1, 1, 1, 1]})
    assert closed_categories(lexicon.to_batches(3), 3).tolist() == [True, False, False]


def test_usage_worked_out_by_hand():
    usage = count_usage(Sentences.of([["0", "1", "1"], [], ["0"]]), np.array([True, False]))
    assert np.array(usage).T.tolist() == [[2, 2, 0, 2, 1, 0, 0], [2, 4, 2, 0, 1, 0, 1]]


def test_groups_of_perfect_categories():
    names = list(WORDS)
    sentences = Sentences.of([[str(names.index(row[3])) for row in rows[:-1]] for rows in rows_in(treebank(500))])
    is_closed = np.isin(names, ["DET", "ADP"])
    groups = guess_groups(count_usage(sentences, is_closed), is_closed)
    named = {group: [names[int(tag)] for tag in tags] for group, tags in groups.items()}
    assert named == {"noun": ["NOUN"], "verb": ["VERB"], "function": ["DET"], "adposition": ["ADP"]}


def test_raw_text_to_trees_outlives_its_categories(raw, corpus, categories, tmp_path):
    copy = shutil.copytree(categories, tmp_path / "categories")
    parse(raw, tmp_path / "run", categories=copy)
    shutil.rmtree(copy)
    parser = load((tmp_path / "run").rename(tmp_path / "moved"))
    output = b"".join(parser.parse_files(raw)).decode()
    assert [" ".join(row[1] for row in rows) for rows in rows_in(output)] == raw.read_text().splitlines()
    assert all(map(is_projective_tree, heads_in(output)))
    assert parser.parse_sentences(map(str.split, raw.read_text().splitlines())) == heads_in(output)
    assert parser.parse_sentences([]) == []
    scores = evaluate(tmp_path / "moved", corpus)
    assert scores["directed"] > scores["next_word_directed"]
    with pytest.raises(UserError, match="finds its own tags"):
        parser.parse(["dog"], ["NOUN"])

    (prose := tmp_path / "prose.txt").write_text("A yak sees the dog. It runs!\n")
    lines = b"".join(parser.parse_files(prose, "brackets", {"text.tokenizer": "unicode"})).decode().splitlines()
    assert [len(line.split()) for line in lines] == [6, 3]


def test_neither_gold_tags_nor_shards_change_the_model(raw, corpus, categories, tmp_path):
    plain = parse(raw, tmp_path / "raw", categories=categories)
    cut = parse(corpus, tmp_path / "cut", categories=categories, settings={"input.shard_bytes": 9000})
    assert cut.version.manifest.files == plain.version.manifest.files


def test_new_categories_give_a_new_version(raw, categories, tmp_path):
    induce(raw, tmp_path / "fewer", classes=4, config="fast")
    runs = categories, categories, tmp_path / "fewer"
    assert [parse(raw, tmp_path / "run", categories=run).version.number for run in runs] == [1, 1, 2]


@pytest.mark.cluster
def test_ray_gives_the_same_model(raw, categories, tmp_path, ray_address):
    request = {"categories": categories, "settings": {"input.shard_bytes": 3000, "train.rounds": 10}}
    on_ray = parse(raw, tmp_path / "ray", execution=Execution(2, ray=ray_address), **request)
    assert on_ray.version.manifest.files == parse(raw, tmp_path / "local", **request).version.manifest.files
