import re
from pathlib import Path

import pytest

from distcat import align, evaluate, report
from tests.alignment.languages import link_lines
from tests.categories.lexicon.awkward import SCRIPT
from tests.conftest import ROOT
from tests.toy import HEBREW


def drawings(page):
    """Each one's line, and its links with their kinds."""
    for figure in page.split("<figure")[1:]:
        links = re.findall(r'<path class="(\w+)" data-ends="s(\d+) t(\d+)"', figure)
        yield int(re.search(r"line (\d+)", figure)[1]), {(int(i), int(j)): kind for kind, i, j in links}


def test_the_drawn_links_are_the_aligners_and_are_compared_with_the_gold(aligner, pairs, tmp_path):
    run, found = aligner.version.run.folder, aligner.align([pair[:2] for pair in pairs])
    (gold := tmp_path / "gold").write_text(link_lines([(0, 0), *own[1:]] for own in found[:20]))
    rest, labelled = Path(report(run, tmp_path / "page.html", gold=gold)).read_text("utf-8").split('id="gold"')
    shown, compared = list(drawings(rest)), list(drawings(labelled))
    assert (len(shown), len(compared)) == (15, 6)
    assert all(links == dict.fromkeys(found[line - 1], "found") for line, links in shown)
    assert f"error rate {evaluate(run, gold)['aer']:.1f}%" in labelled
    for line, links in compared:
        assert links == dict.fromkeys(found[line - 1], "found") | {found[line - 1][0]: "wrong", (0, 0): "missed"}


def test_an_aligner_of_release_2_and_one_of_a_single_pair_have_reports(tmp_path):
    align([([], []), (["a"], ["b"])], tmp_path / "run", config="fast")
    assert {line for line, _ in drawings(Path(report(tmp_path / "run")).read_text("utf-8"))} == {2}
    assert [*drawings(Path(report(ROOT / "tests/stored/0.2/alignment", tmp_path / "old.html")).read_text("utf-8"))]


@pytest.mark.browser
def test_the_page_works_in_a_browser(tab, pairs, tmp_path):
    odd = [
        ([SCRIPT, *source], ["<b>", *(word.translate(HEBREW) for word in target)]) for source, target, _ in pairs[:60]
    ]
    align(odd, tmp_path / "run", settings={"train.rounds": 8})
    tab.open(Path(report(tmp_path / "run")).as_uri())
    assert tab.driver.title == "run: word alignments" and not tab.each("main b")
    assert tab.each("#links figure:first-child p", "node.dir") == ["ltr", "rtl"]
    tab.find("#word").send_keys("inuko".translate(HEBREW)[:3])
    assert tab.each("#entries td:first-child") == ["dog"]
    tab.run("document.querySelector('.source li:last-child').dispatchEvent(new Event('pointerover', {bubbles: true}))")
    (link,), words = tab.boxes("path.lit"), tab.boxes("li.lit")
    middle, first, second = (box["top"] + box["height"] / 2 for box in (link, *words))
    assert middle == pytest.approx((first + second) / 2, abs=1)
