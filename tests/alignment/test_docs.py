"""The alignment page of the manual."""

import re
from pathlib import Path

from distcat.settings.alignment import AlignmentSettings
from distcat.settings.loading import fields_of
from tests.alignment.languages import bitext_lines, link_lines

PAGE = (Path(__file__).parents[2] / "docs/alignment.md").read_text("utf-8")


def test_every_setting_is_listed():
    keys = [key for key, _ in fields_of(AlignmentSettings) if not key.startswith("input.")]
    assert [key for key in keys if f"`{key}`" not in PAGE] == []


def test_the_examples_run(pairs, distcat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"corpus.en-fr": bitext_lines(pairs), "new.en-fr": bitext_lines(pairs[:3])}
    files |= {
        f"corpus.{name}": "".join(" ".join(p[side]) + "\n" for p in pairs) for side, name in enumerate(("en", "fr"))
    }
    for name, content in (files | {"gold.txt": link_lines(links for *_, links in pairs)}).items():
        Path(name).write_text(content, "utf-8")
    commands, code = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
    for command in commands.splitlines():
        assert distcat(*re.split("[>#]", command)[0].split()[1:]).stdout
    exec(code, variables := {})
    assert variables["aer"] < 10
