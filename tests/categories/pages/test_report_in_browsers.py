import re
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest
from selenium.webdriver import ActionChains, Keys

from distcat import Lexicon, report
from distcat.categories.stored import stored_pairs
from distcat.categories.universal.tags import GUESSED
from tests.categories.lexicon.awkward import SCRIPT

pytestmark = pytest.mark.browser
LONG_NAME = "definite and indefinite determiners, etc"


@pytest.fixture(scope="module")
def latin(latin_run, tmp_path_factory):
    run = shutil.copytree(latin_run, tmp_path_factory.mktemp("report") / ("a long folder name " * 5).strip())
    for category in (0, 1):
        Lexicon(run).name(category, f"{category}{LONG_NAME.upper()}")
    return Path(report(run)).as_uri()


@pytest.fixture(scope="module")
def hebrew(hebrew_run, tmp_path_factory):
    return Path(report(hebrew_run, tmp_path_factory.mktemp("report") / "report.html")).as_uri()


def pick(tab, source, target):
    for picker, category in (("#source", source), ("#target", target)):
        tab.find(f"{picker} :nth-child({category + 1})").click()


def test_the_map_is_read_by_keyboard_and_agrees_with_the_cards(tab, latin, latin_run):
    tab.open(latin)
    tab.run("document.getElementById('target').focus()")
    tab.press(Keys.TAB)
    assert tab.has_focus("#heat")
    order, counts = tab.each("#tree li", "Number(node.dataset.category)"), stored_pairs(Lexicon(latin_run).version)
    for source in order:
        shares = tab.each(f"#c{source} dd:last-of-type .pair", "[node.firstChild.hash, node.lastChild.innerText]")
        card = {len(order) if link is None else int(link[2:]): share for link, share in shares}
        target = counts[source].argmax()
        tab.press(Keys.HOME, *[Keys.RIGHT] * [*order, len(order)].index(target))
        evidence = f"({counts[source, target]:,.0f} of {counts[source].sum():,.0f})"
        assert tab.text("#cell").endswith(f" {card[target]} of the time {evidence}")
        tab.press(Keys.DOWN)


def test_a_pair_among_many_classes_is_picked_and_zoomed_to(tab, hebrew):
    def span():
        return int(tab.find("#heat").get_attribute("data-span"))

    tab.open(hebrew)
    assert span() == 111
    pick(tab, 70, 3)
    assert tab.each("#cell .chip") == ["70", "3"] and tab.boxes("#heat")[0]["width"] / span() > 12
    tab.find("#heat").send_keys("---")
    assert span() == 111
    tab.press("+")
    assert span() == 56
    ActionChains(tab.driver, duration=0).click(tab.find("#heat")).perform()
    assert span() == 21


def test_a_word_that_is_only_part_of_another_gets_a_notice(tab, latin):
    tab.open(latin)
    tab.press("/vache")
    assert tab.text("#notice").startswith("“vache” is not in the corpus.") and tab.text("#matches p > bdi") == "vaches"
    tab.press(Keys.ENTER)
    assert "#" not in tab.driver.current_url
    tab.press("s")
    assert tab.text("#notice") == ""


def test_search_follows_the_address_and_words_stay_text(tab, latin):
    tab.open(f"{latin}#word=cat")
    assert tab.each("#matches p > bdi")[0] == "cat"
    tab.run("location.hash = arguments[0]", f"word={quote(SCRIPT)}")
    tab.until(lambda: tab.each("#matches p > bdi") == [SCRIPT])
    assert tab.driver.title.endswith("6 word categories")


def test_search_by_keyboard(tab, latin, latin_run):
    tab.open(latin)
    tab.press("/ized", Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.UP)
    [word] = tab.each("[aria-selected=true] > bdi")
    assert word == tab.each("#matches p > bdi")[1]
    tab.press(Keys.ESCAPE)
    assert tab.text("#found") == ""
    tab.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert tab.has_focus(f"#c{Lexicon(latin_run).lookup(word)[0]['category']}:target") and tab.text("#found") == ""


def test_either_apostrophe_finds_the_other(tab, latin):
    tab.open(latin)
    for typed, found in (("L’eau", "l'eau"), ("d'or", "d’or")):
        tab.press("/", typed)
        assert tab.each("[aria-selected=true] > bdi") == [found]
        tab.press(Keys.ESCAPE, Keys.ESCAPE)


def test_old_numbers_do_not_link_to_other_categories(tab, hebrew, hebrew_run):
    tab.open(hebrew)
    old, new = ([set(row["examples"]) for row in Lexicon(hebrew_run, number).classes()] for number in (1, 2))
    origins = tab.each("#changes table:first-child td:last-child > :first-child", "[node.innerText, node.hash]")
    assert any(link is None for _, link in origins)
    for label, link in origins:
        number = int(label.removeprefix("old "))
        assert link is None or 2 * len(old[number] & new[number]) > len(old[number])


def test_after_back_the_slider_and_the_tree_agree(tab, latin):
    def cuts():
        line = tab.find("#tree-cut").get_attribute("d")
        return {tab.find("#cut").get_property("value"), tab.text("#kept")[0], str(int(float(line[1:4]) + 0.5))}

    tab.open(latin)
    tab.find("#cut").send_keys(Keys.RIGHT)
    tab.find("nav a[href='#training']").click()
    tab.find("#cut").send_keys(Keys.RIGHT)
    tab.driver.back()
    assert len(cuts()) == 1
    tab.driver.get("about:blank")
    tab.driver.back()
    assert len(cuts()) == 1


def test_long_names_fit(tab, latin):
    tab.open(latin)
    pick(tab, 0, 1)
    assert tab.text("#cell").count(LONG_NAME.upper()) == 2
    overflows = "node.scrollWidth > node.clientWidth || node.scrollHeight > node.clientHeight"
    assert not any(tab.each("#cell, #cell .chip, article, article h3 .chip", overflows))
    assert tab.run("return document.documentElement.scrollWidth <= innerWidth")


def test_the_header_does_not_cover_a_card_that_is_jumped_to(tab, latin, hebrew):
    for url, card in ((latin, "#c2"), (hebrew, "#c104")):
        tab.open(url + card)
        tab.until(lambda card=card: 0 <= tab.boxes(card)[0]["top"] - tab.boxes("header")[0]["bottom"] < 100)
        tab.press("/dog")
        assert 0 <= tab.boxes(card)[0]["top"] - tab.boxes("header")[0]["bottom"] < 100  # nor does typing scroll


def test_hebrew_runs_from_the_right(tab, hebrew):
    tab.open(hebrew)
    is_hebrew = "/^[א-ת ]+$/.test(node.textContent) && node.children.length > 1"
    is_leftward = "node.children[0].offsetLeft > node.children[1].offsetLeft"
    assert set(tab.each("#tree .words, #c0 .words", f"{is_hebrew} ? {is_leftward} : null")) - {None} == {True}
    lines = tab.each(".line", "[node.textContent.trim().slice(0, 3), getComputedStyle(node).direction]")
    assert {direction for start, direction in lines if start == "IBM"} == {"rtl"}


def test_its_terms_are_explained(tab, latin):
    tab.open(latin)
    assert "A path is the way from the merge tree's root" in tab.text("#categories > .note")
    assert re.search(r"after round \d+, (the most that the setting|as )", tab.text("#training"))


def test_universal_tags_are_marked_as_guesses(tab, latin, latin_run):
    tab.open(f"{latin}#word=dog")
    lexicon = Lexicon(latin_run)
    assert tab.each("#matches .tag")[0] == f"{lexicon.lookup('dog')[0]['upos']}?" and GUESSED in tab.text("#tree")
    assert tab.each("article .tag") == [f"{row['upos']}?" for row in lexicon.classes()]
    assert all(why.endswith(row["why"]) for why, row in zip(tab.each(".why"), lexicon.classes(), strict=True))
