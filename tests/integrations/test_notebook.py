from html.parser import HTMLParser

import pytest

import distcat
from tests.conftest import ROOT
from tests.toy import toy_sentences

manager = pytest.importorskip("jupyter_client.manager")

MARKUP = "<b>&amp;$x$"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.classes = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.classes += dict(attributes).get("class", "").split()

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Run code in a real kernel, and give the type and content of each output."""
    folder = tmp_path_factory.mktemp("kernel")
    kernel = manager.KernelManager(transport="ipc", ip=str(folder / "k"), connection_file=str(folder / "k.json"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder))
        kernel.start_kernel(cwd=ROOT)
    (client := kernel.client()).start_channels()

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)
        outputs = [(m["msg_type"], m["content"]) for m in messages if m["msg_type"] not in ("status", "execute_input")]
        assert reply["content"]["status"] == "ok" and "error" not in dict(outputs), outputs
        return outputs

    try:
        client.wait_for_ready(120)
        run("import distcat; from tests.toy import *")
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def shown(cell, code):
    return Parsed(cell(code)[-1][1]["data"]["text/html"])


def test_each_cell_that_learns_has_one_bar(cell):
    for _ in range(2):
        outputs = cell("tagger = distcat.induce(toy_sentences(60), classes=6, config='fast')")
        bars = [(kind, content) for kind, content in outputs if kind != "stream"]
        assert [kind for kind, _ in bars] == ["display_data"] + ["update_display_data"] * (len(bars) - 1)
        assert len({content["transient"]["display_id"] for _, content in bars}) == 1
        assert any(content["data"]["text/plain"].endswith(" words") for _, content in bars)
        assert bars[-1][1]["data"]["text/html"].startswith('<progress value="1">')


def test_every_model_displays(cell, small_runs):
    expected = {"categories": "the", "alignment": "THE", "segmentation": "count", "dependency": "word order"}
    for kind, text in expected.items():
        assert text in shown(cell, f"distcat.load({str(small_runs[kind])!r})").texts
    morphs = distcat.segment(toy_sentences(40), morphs=True, config="fast")
    assert "stem" in Parsed(morphs._repr_html_()).texts


def test_names_and_words_stay_text(cell, run, small_runs):
    distcat.Lexicon(run).name(0, MARKUP)
    assert MARKUP in shown(cell, f"distcat.Lexicon({str(run)!r}).classes()").texts
    words, tags = ["the", MARKUP, "saw"], ["DET", "NOUN", "VERB"]
    cell(f"trees = distcat.load({str(small_runs['dependency'])!r}).analyse_sentences([{words}] * 30, [{tags}] * 30)")
    tree, forest = shown(cell, "trees[0]"), shown(cell, "trees")
    assert MARKUP in tree.texts and "mathjax_ignore" in tree.classes
    assert [own.classes.count("arc") for own in (tree, forest)] == [3, 60]
    assert any(text.startswith("20 of 30 trees") for text in forest.texts)


def test_models_of_release_0_2_display():
    for run in (ROOT / "tests/stored/0.2").glob("*/distcat.json"):
        assert "learnt from" in distcat.load(run.parent)._repr_html_()
