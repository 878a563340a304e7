"""Caps, samples, parallel files in runs of lines, and reruns on a bitext that grows."""

import gzip

import pyarrow.parquet as pq
import pytest

from distcat import Execution, UserError, align
from distcat.alignment import learning
from distcat.alignment.model.batches import Text
from distcat.store.tables import read_table
from tests.alignment.languages import WORDS, bitext_lines, parallel

SMALL = {"input.shard_bytes": 4000}  # runs of 20 lines


def files_of(aligner):
    return aligner.version.manifest.files


def lexicon_of(aligner):
    rows = read_table(aligner.version.verified("lexicon.parquet")).to_pylist()
    return {(row["word"], row["translation"]): row["count"] for row in rows}


def test_a_sample_and_a_cap_do_not_depend_on_the_shards_or_lose_a_rare_word(pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_SAMPLED_CELLS", 1000)
    rare = [(["the", f"rare{n}", "sees", "the", "cat"], [f"mare{n}", "nekomi", "miru"]) for n in range(5)]
    (tmp_path / "text").write_text(bitext_lines(pairs + 2 * rare), "utf-8")
    one, many = (
        align(tmp_path / "text", settings={"max_pairs": 40} | cut, execution=Execution(2)) for cut in ({}, SMALL)
    )
    assert files_of(one) == files_of(many)
    assert one.version.manifest.facts["pairs"] == 40
    assert set(lexicon_of(one)) >= {*WORDS.items(), *((f"rare{n}", f"mare{n}") for n in range(5))}


@pytest.mark.parametrize("lines", [199, 200])
def test_runs_of_parallel_lines_are_the_same_text(pairs, tmp_path, lines):
    source, target = parallel(tmp_path, pairs[:lines])
    target.write_bytes(b"\xef\xbb\xbf" + target.read_bytes().replace(b"\n", b"\r\n").rstrip())
    cut = align(source, tmp_path / "run", target=target, settings=SMALL)
    assert len(cut.version.facts.shards) == 10
    assert files_of(cut) == files_of(align([pair[:2] for pair in pairs[:lines]]))


def test_a_fault_in_a_later_run_of_lines_is_named(pairs, tmp_path):
    source, target = parallel(tmp_path, pairs)
    lines = target.read_bytes().splitlines(keepends=True)
    target.write_bytes(b"".join([*lines[:130], b"\xff\n", *lines[131:]]))
    with pytest.raises(UserError, match="target, line 131: byte 0xff"):
        align(source, tmp_path / "run", target=target, settings=SMALL)
    stored = align(source, tmp_path / "run", target=target, settings=SMALL | {"input.skip_bad_rows": True}).version
    (row,) = pq.read_table(stored.run.version().file("bad-rows.parquet").url).to_pylist()
    assert (row["file"], row["line"]) == (str(target), 131)
    for kept in (60, 75):
        target.write_bytes(b"".join(lines[:kept]))
        with pytest.raises(UserError, match=f"source, line {kept + 1}: .*target ends at line {kept}"):
            align(source, tmp_path / "run", target=target, settings=SMALL)


def test_a_rerun_on_parallel_files_that_grew_reads_only_the_new_lines(pairs, tmp_path, monkeypatch):
    source, target = parallel(tmp_path, pairs[:130])
    first = align(source, tmp_path / "run", target=target, settings=SMALL)
    parallel(tmp_path, [*pairs, (["the", "owl", "sees", "the", "cat"], ["zuku", "nekomi", "miru"])])
    read, seen = Text.read, {}

    def noting(text, shard):
        seen[shard] = read(text, shard)
        return seen[shard]

    monkeypatch.setattr(Text, "read", noting)
    second = align(source, tmp_path / "run", target=target, settings=SMALL)
    assert second.version.manifest.facts["carried_on"]
    assert second.version.facts.shards[:6] == first.version.facts.shards[:6]
    assert sum(len(block[0]) for block in seen.values()) == 71
    found, counts = lexicon_of(second), [sum(word in pair[0] for pair in pairs) for word in WORDS]
    assert all(0.8 * count < found[pair] < count + 1 for pair, count in zip(WORDS.items(), counts, strict=True))
    assert found["owl", "zuku"] > 0.5


@pytest.mark.parametrize(
    ("second", "settings", "carries_on"),
    [
        (slice(90), {}, True),
        (slice(1, 90), {}, False),
        (slice(200), {}, False),
        (slice(90), {"null": 0.2}, False),
        (slice(90), {"carry_on": False}, False),
    ],
)
def test_a_rerun_carries_on_only_from_the_start_of_its_own_text(pairs, tmp_path, second, settings, carries_on):
    text = tmp_path / "text.gz"
    text.write_bytes(gzip.compress(bitext_lines(pairs[:60]).encode()))
    align(text, tmp_path / "run")
    text.write_bytes(gzip.compress(bitext_lines(pairs[second]).encode()))
    again = align(text, tmp_path / "run", settings=settings)
    assert again.version.manifest.facts["carried_on"] == carries_on
    assert (files_of(again) == files_of(align(text, settings=settings))) != carries_on


def test_a_pair_gets_the_same_links_among_new_pairs_and_among_learnt_ones(aligner, pairs):
    learnt = [pair[:2] for pair in pairs[:20]]
    new = [(source, target[::-1]) for source, target in learnt]
    mixed = aligner.align([pair for both in zip(learnt, new, strict=True) for pair in both])
    assert (mixed[::2], mixed[1::2]) == (aligner.align(learnt), aligner.align(new))


def test_an_empty_sample_still_gives_a_start(pairs, monkeypatch):
    monkeypatch.setattr(learning, "_SAMPLED_CELLS", 1e-6)
    found = lexicon_of(align([pair[:2] for pair in pairs]))
    assert max((count, target) for (source, target), count in found.items() if source == "dog")[1] == "inuko"
