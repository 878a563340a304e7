import pyarrow.parquet as pq
import pytest

from distcat import induce
from distcat.categories.steps import sampling, universal
from distcat.text import repeats
from tests.toy import CLASSES, toy_text

SETTINGS = {"hmm.sample_tokens": 600, "cluster.runs": 2, "cluster.vectors": 0, "input.shard_bytes": 100_000}


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    (path := tmp_path_factory.mktemp("text") / "toy.txt").write_text(toy_text(8000))
    return path


@pytest.mark.parametrize("least_gain", [0, 0.01, 100])
def test_the_text_grows_while_held_out_likelihood_gains(text, least_gain):
    facts = induce(text, classes=CLASSES, settings=SETTINGS | {"hmm.least_gain": least_gain}).version.manifest.facts
    sizes, gains = zip(*facts["training"]["samples"], strict=True)
    most = 0.9 * (facts["tokens"] - facts["excess_tokens"])
    assert sizes == tuple(round(min(600 * 4**step, most)) for step in range(len(sizes)))
    gains = abs(gains[0]), *gains[1:]
    assert all(gain >= least_gain for gain in gains[:-1])
    assert gains[-1] < least_gain or sizes[-1] == round(most)
    assert (len(sizes) == 1) == (least_gain == 100)


def test_a_small_sample_reads_only_the_shards_ends_and_is_the_same(text, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_HELD_TOKENS", 600)
    monkeypatch.setattr(universal, "SAMPLE_TOKENS", 600)
    settings, read, original = SETTINGS | {"hmm.least_gain": 100}, [], repeats.Repeats.read
    whole = induce(text, tmp_path / "whole", classes=CLASSES, settings=settings).version
    monkeypatch.setattr(repeats, "_LEAST_TOKENS", 0)
    monkeypatch.setattr(
        repeats.Repeats, "read", lambda *given, **ends: read.append(given[1]) or original(*given, **ends)
    )
    ends = induce(text, tmp_path / "ends", classes=CLASSES, settings=settings).version
    assert {file.name.split("-")[0] for file in read} == {"ends"}
    assert all(ends.manifest.facts[name] == whole.manifest.facts[name] for name in ("training", "quality"))
    assert pq.read_table(tmp_path / "ends/lexicon.parquet") == pq.read_table(tmp_path / "whole/lexicon.parquet")
