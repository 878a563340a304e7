"""The manual's `sh` and `python` blocks run, in order, in a folder with the files that they name."""

import json
import re

import pytest

from distcat.categories.settings import CategorySettings
from distcat.settings import fields_of, load_settings
from tests.conftest import ROOT
from tests.manual import blocks_of, run_block
from tests.parsing.trees import treebank
from tests.segmentation.language import spaced_text
from tests.toy import WORDS, toy_conllu, toy_sentences, toy_text

# The pages of the lexicon and of alignment have tests of their own, which check the results too.
TOPICS = ("python", "categories", "settings", "reruns", "published-methods", "migrating", "parsing", "segmentation")
TOPICS += ("results", "by-column", "universal-tags", "teaching", "review", "grammar", "morphs")
PAGES = [
    "README.md",
    "docs/quality.md",
    "docs/tokenising.md",
    "docs/big-corpora.md",
    *(f"docs/{name}.md" for name in TOPICS),
]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path):
    files = {
        "corpus.txt": toy_text(),
        "more.txt": toy_text(60, seed=1),
        "gold.conllu": toy_conllu(50),
        "unspaced.txt": toy_text(40).replace(" ", ""),
        "bitext.txt": "".join(f"{' '.join(words)} ||| {' '.join(words).upper()}\n" for words in toy_sentences(40)),
        "seeds.tsv": "".join(f"{words[0]}\t{tag}\n" for tag, words in WORDS.items()),
        "treebank.conllu": treebank(100),
        "posts.jsonl": "".join(
            json.dumps({"lang": lang, "text": text}) + "\n"
            for line in toy_text().splitlines()
            for lang, text in (("en", line), ("xx", line.upper()))
        ),
        "new.conllu": treebank(3),
        "text.txt": spaced_text(100).replace(" ", ""),
        "new.txt": spaced_text(3, seed=1).replace(" ", ""),
        "gold.txt": spaced_text(100),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    blocks = blocks_of(page)
    assert blocks
    for language, code in blocks:
        if not code.startswith("uv "):
            run_block(language, code, tmp_path)


def test_every_setting_is_listed():
    listed = re.findall(r"^\| `([\w.]+)` \|.*\|.*\|$", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(key for key, _ in fields_of(CategorySettings))


def test_the_worked_settings_load():
    assert load_settings(CategorySettings, ROOT / "conf/large-corpus.toml", {}).head.words == 100_000


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
