"""The manual's page on dictionaries, filtering and projection."""

from tests.alignment.languages import bitext_lines
from tests.manual import blocks_of, run_block
from tests.toy import toy_conllu, toy_text


def test_the_examples_run(pairs, tmp_path):
    files = {"bitext.txt": bitext_lines(pairs), "en.conllu": toy_conllu(100), "xx.txt": toy_text(100).upper()}
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    looked_up, found, scored, variables, listed = (
        run_block(*block, tmp_path) for block in blocks_of("docs/dictionaries.md")
    )
    assert "nouka [inuko] chisa yaru" in looked_up and found["word"] == "dog"
    true, false = (float(line.split("\t")[0]) for line in scored.splitlines())
    assert min(true, variables["score"]) > 0.4 > false
    assert (tmp_path / "clean.txt").read_text("utf-8") == files["bitext.txt"]
    assert "tags from en.conllu" in listed and "SAW/VERB" in (tmp_path / "tagged.txt").read_text("utf-8")
