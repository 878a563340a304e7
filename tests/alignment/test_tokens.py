import shutil

import pytest

from distcat import DistcatWarning, UserError, align, load
from tests.conftest import ROOT

RAW = "the cat sleeps. ||| 猫在睡觉。\n\nthe dog eats, too. ||| 狗也在吃饭。\n"


@pytest.mark.parametrize(
    ("content", "sign"),
    [(RAW, "source side has punctuation on its words"), (RAW.replace(".", " ."), "target side has no spaces")],
)
def test_plainly_raw_text_is_refused_unless_it_is_meant(tmp_path, content, sign):
    (path := tmp_path / "bitext").write_text(content, "utf-8")
    with pytest.raises(UserError, match=f"bitext: .*{sign}.*unicode"):
        align(path, config="fast")
    align(path, config="fast", settings={"text.tokenizer": "whitespace"})


def test_it_is_split_on_request_and_so_is_new_text(tmp_path):
    (path := tmp_path / "bitext").write_text(RAW, "utf-8")
    learnt = align(path, tmp_path / "run", config="fast", settings={"text.tokenizer": "unicode"})
    printed = b"".join(learnt.align_files(tokens=True)).decode()
    rows = [line.split(" ||| ") for line in printed.splitlines()]
    assert [row[0] for row in rows] == ["the cat sleeps .", "", "the dog eats , too ."]
    assert rows[0][1].split()[-2:] == ["睡觉", "。"]
    assert [row[2] for row in rows] == b"".join(learnt.align_files()).decode().splitlines()
    for side, name in enumerate("ab"):
        (tmp_path / name).write_text("".join([*line.split("|||"), ""][side] + "\n" for line in RAW.splitlines()))
    rerun = align(path, tmp_path / "run", config="fast")
    assert b"".join(rerun.align_files(tmp_path / "a", tmp_path / "b", tokens=True)).decode() == printed
    path.write_text("a" + ",a" * 1000 + " ||| b\n")
    with pytest.raises(UserError, match="line 1: a sentence has 2,001 tokens"):
        list(rerun.align_files(path))


def test_an_aligner_of_release_0_2_still_takes_any_text(tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/0.2/alignment", tmp_path / "run")
    (path := tmp_path / "bitext").write_text(RAW, "utf-8")
    assert b"".join(load(run).align_files(path, tokens=True)).startswith(b"the cat sleeps. |||")
    with pytest.warns(DistcatWarning, match=r"as release 0\.2 read it"):
        align(path, run, config="fast", force=True)
