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
TOPICS += ("results", "by-column", "universal-tags", "teaching", "grammar", "morphs")
TOPICS += ("first-steps", "nightly", "new-language")
PAGES = [
    "README.md",
    "docs/quality.md",
    "docs/tokenising.md",
    "docs/big-corpora.md",
    *(f"docs/{name}.md" for name in TOPICS),
]


def posts(count, seed):
    return "".join(json.dumps({"text": line}) + "\n" for line in toy_text(count, seed).splitlines())


GUIDES_FILES = {
    "docs/first-steps.md": {"corpus.txt": toy_text().replace("house", "ship")},
    "docs/nightly.md": {"posts/day=1/part-0.jsonl": posts(600, 0), "incoming/day=2/part-0.jsonl": posts(60, 1)},
    "docs/new-language.md": {"english.conllu": toy_conllu(100), "translation.txt": toy_text(100)},
}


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
    files |= GUIDES_FILES.get(page, {})
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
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


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors_of(target), f"{page.name} links to {path}#{anchor}"


def test_the_readme_lists_every_page():
    listed = re.findall(r"docs/([\w-]+\.md)", (ROOT / "README.md").read_text().partition("## Manual")[2])
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))
