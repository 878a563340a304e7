import random
from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest

from distcat import induce
from distcat.categories.steps import thinning
from distcat.job import running
from distcat.store.tables import read_arrays, read_table
from tests.toy import CLASSES, toy_sentences

FOOTERS = [line.split() for line in ("All rights reserved .", "Click here to see the dog", "Menu")]
SETTINGS = {"classes": CLASSES, "head.words": 80, "cluster.runs": 3, "input.shard_bytes": 8000}


def capped(sentences, copies):
    counts = Counter(map(tuple, sentences))
    return [list(sentence) for sentence, count in counts.items() for _ in range(min(count, copies))]


def with_footers(times):
    sentences = toy_sentences(900) + FOOTERS * times + [[]] * 5
    random.Random(0).shuffle(sentences)
    return sentences


def write(folder, sentences, files):
    folder.mkdir(exist_ok=True)
    for number in range(files):
        (folder / f"{number}.txt").write_text("".join(" ".join(words) + "\n" for words in sentences[number::files]))
    return folder


def learnt(version):
    """All that a version holds, but for its counts."""
    tables = {name: read_table(version.file(f"{name}.parquet")) for name in ("lexicon", "vectors")}
    tables = {name: table.drop_columns("count") for name, table in tables.items()}
    model = read_arrays(version.file("model.parquet"))
    arrays = {name: model[name].tolist() for name in ("transitions", "tokens")}
    return tables, arrays, read_table(version.file("transitions.parquet")), version.facts.quality


def counts_in(version, name):
    return {row["word"]: row["count"] for row in read_table(version.file(name)).to_pylist()}


@pytest.mark.parametrize(("files", "copies"), [(1, 3), (7, 3), (3, 1)])
def test_the_model_is_that_of_the_text_without_the_excess_copies(tmp_path, monkeypatch, files, copies):
    monkeypatch.setattr(thinning, "_SENTENCES_A_PARTITION", 700)
    sentences = with_footers(400)
    plain = induce(capped(sentences, copies), tmp_path / "plain", settings=SETTINGS | {"repeats": 0}).version
    text = write(tmp_path / "text", sentences, files)
    version = induce(text, tmp_path / "run", settings=SETTINGS | {"repeats": copies}).version
    assert learnt(version) == learnt(plain)
    assert version.manifest.facts["excess_tokens"] == version.facts.tokens - plain.facts.tokens


def test_equal_partitions_are_the_same_text_as_one_that_holds_both(tmp_path, monkeypatch):
    sentences, stored = with_footers(20), running.stored_sources
    whole = induce(sentences * 2, tmp_path / "whole", settings=SETTINGS).version
    monkeypatch.setattr(running, "stored_sources", lambda *given: stored(*given) * 2)  # as of frame.union(frame)
    halves = induce(sentences, tmp_path / "halves", settings=SETTINGS).version
    assert halves.manifest.facts["excess_tokens"] == whole.manifest.facts["excess_tokens"]
    assert learnt(halves) == learnt(whole)


def test_copies_add_up_over_reruns_and_every_table_has_true_counts(tmp_path):
    text, sentences = write(tmp_path / "text", capped(toy_sentences(600), 1), 1), capped(toy_sentences(600), 1)
    for night, excess in enumerate((0, 1, 3)):
        (text / f"night-{night}.txt").write_text("Click here\n" * 2)
        sentences += [["Click", "here"]] * 2
        version = induce(text, tmp_path / "run", settings=SETTINGS).version
        assert version.manifest.facts["excess_tokens"] == 2 * excess
    words = Counter(word for sentence in sentences for word in sentence)
    assert counts_in(version, "lexicon.parquet") == words
    assert counts_in(version, "vectors.parquet").items() <= words.items()
    bigrams = pq.read_table(tmp_path / "run" / version.manifest.facts["tables"]["bigrams"]).to_pylist()
    pairs = Counter(pair for sentence in sentences for pair in pairwise(["", *sentence, ""]))
    assert {(row["left"], row["right"]): row["count"] for row in bigrams} == pairs


def test_the_driver_holds_only_the_heaviest(monkeypatch):
    monkeypatch.setattr(thinning, "_MOST_HEAVY", 2)
    monkeypatch.setattr(thinning, "_SENTENCES_A_PARTITION", 200)
    sentences = toy_sentences() + [["a"]] * 50 + [["b"]] * 300 + [["c"]] * 200
    facts = induce(sentences, classes=CLASSES, config="fast").version.manifest.facts
    assert facts["excess_tokens"] == 297 + 197
