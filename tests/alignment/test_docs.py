"""The alignment page of the manual."""

from distcat.alignment.settings import AlignmentSettings
from distcat.settings import fields_of
from tests.alignment.languages import bitext_lines, link_lines
from tests.conftest import ROOT
from tests.manual import blocks_of, run_block

PAGE = "docs/alignment.md"


def test_every_setting_is_listed():
    keys = [key for key, _ in fields_of(AlignmentSettings) if not key.startswith("input.")]
    assert [key for key in keys if f"`{key}`" not in (ROOT / PAGE).read_text("utf-8")] == []


def test_the_examples_run(pairs, tmp_path):
    files = {"corpus.en-fr": bitext_lines(pairs), "new.en-fr": bitext_lines(pairs[:3])}
    files |= {
        f"corpus.{name}": "".join(" ".join(p[side]) + "\n" for p in pairs) for side, name in enumerate(("en", "fr"))
    }
    for name, content in (files | {"gold.txt": link_lines(links for *_, links in pairs)}).items():
        (tmp_path / name).write_text(content, "utf-8")
    printed, variables = (run_block(*block, tmp_path) for block in blocks_of(PAGE))
    assert (tmp_path / "links.txt").read_text().count("\n") == len(pairs)
    assert "inuko" in printed
    assert variables["aer"] < 10
