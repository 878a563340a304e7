"""A linguist's work, by keyboard alone."""

import pytest
from selenium.webdriver import Keys

from distcat import Lexicon, Teacher
from tests.categories.lexicon.awkward import SCRIPT
from tests.toy import CLASSES, HEBREW

# Firefox tests the scripts that the page shares with the report.
pytestmark = [pytest.mark.browser, pytest.mark.parametrize("tab", ["chromium"], indirect=True, scope="session")]


def status_says(tab, start):
    tab.until(lambda: tab.text("#status").startswith(start))


def question(tab, after=None):
    return tab.until(lambda: (shown := tab.text("#sentence")) != after and shown)


def tab_to(tab, selector):
    for _ in range(25):
        if tab.has_focus(selector):
            return
        tab.press(Keys.TAB)
    pytest.fail(f"Tab does not reach {selector}")


def test_answering_skipping_and_undoing(tab, serve, latin_run):
    server, run = serve(latin_run)
    teacher = Teacher(run)

    def said():
        return [(answer["kind"], answer["word"], answer["tag"]) for answer in teacher.answers()]

    tab.open(server.url)
    first, word = question(tab), tab.text("#sentence mark")
    tab.find("#examples > *")
    assert set(tab.each("#examples mark")) <= {word}
    tab.press("v")
    second, guess = question(tab, first), tab.text("#accept b")
    assert said() == [("token", word, "VERB")]
    tab.until(lambda: tab.text("#done").startswith("1 answer on 1 word") and "likely" in tab.text("#accuracy"))

    tab.press(Keys.RIGHT)
    question(tab, second)
    tab.press("z")
    tab.until(lambda: question(tab) == second)
    tab.press(Keys.ENTER)
    question(tab, second)
    assert said()[1][2] == guess
    tab.press("zz")
    tab.until(lambda: question(tab) == first)
    assert said() == []

    tab.press_with(Keys.SHIFT, "n")
    question(tab, first)
    assert said() == [("word", word, "NOUN")]
    tab.press("4")
    tab.until(lambda: tab.text("#answer-list td:first-child") == f"{word} is NOUN everywhere")
    tab.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(run.parent)})
    tab.press(Keys.ENTER)
    exported, expected = run.parent / "answers.jsonl", b"".join(teacher.export())
    tab.until(lambda: exported.exists() and exported.read_bytes() == expected)
    tab.press(Keys.TAB, Keys.ENTER)
    status_says(tab, "Retracted")
    assert said() == []

    tab.press("1")
    waiting = question(tab)
    server.shutdown()
    server.server_close()
    tab.press("n")
    status_says(tab, "Not saved: the server does not answer")
    assert question(tab) == waiting


def test_moving_splitting_merging_and_naming(tab, serve, latin_run):
    server, run = serve(latin_run)

    def category(word):
        return Lexicon(run).lookup(word)[0]["category"]

    def pick(word):
        tab.until(lambda: word in tab.each("#members bdi"))
        tab_to(tab, "#member-filter")
        tab.press(word, Keys.TAB, Keys.SPACE)

    nouns, stops = category("dog"), category(".")
    tab.open(f"{server.url}#c{nouns}")
    tab.find(f"#c{nouns}")
    assert tab.has_focus("#category-list a")
    assert all(part in tab.text("#category") for part in ("Looks like", "Prefixes", "Suffixes"))
    pick("house")
    tab.press(Keys.TAB, str(stops), Keys.TAB, Keys.ENTER)
    tab.until(lambda: "house" not in tab.each("#members bdi"))
    assert category("house") == stops
    tab.press("z")
    tab.until(lambda: "house" in tab.each("#members bdi"))
    assert category("house") == nouns

    tab.driver.refresh()
    pick("bird")
    tab_to(tab, "#split")
    tab.press(Keys.ENTER)
    tab.find(f"#c{CLASSES}")
    assert category("bird") == CLASSES
    tab_to(tab, "#name input")
    tab.press("<i>winged", Keys.ENTER)
    tab.until(lambda: tab.text("#category h3 .chip") == f"{CLASSES} <i>winged")
    tab.find("#merge select").send_keys(str(nouns), Keys.TAB, Keys.ENTER)
    tab.find(f"#c{nouns}")
    assert category("bird") == category("dog") and len(tab.each("#category-list li")) == CLASSES
    tab.find("#category-lines").send_keys(Keys.ENTER)
    tab.until(lambda: {"dog", "bird"} <= set(tab.each("#lines mark", "node.textContent")))


def test_the_concordance_sorts_filters_and_takes_tags(tab, serve, latin_run):
    server, run = serve(latin_run)
    tab.open(server.url)
    tab.press("/duck", Keys.ENTER)
    tab.until(lambda: tab.has_focus("#lines .line"))
    assert len(tab.each("#lines .line")) == Lexicon(run).lookup("duck")[0]["count"]
    tab.press(Keys.DOWN, "i")
    tab.until(lambda: tab.each("#lines .tag")[1] == "INTJ")
    assert tab.each("#lines .tag")[0].endswith("?") and Teacher(run).answers()[0]["kind"] == "token"

    tab.find("#sort").send_keys("the words a")
    following = tab.each("#lines .kwic > :last-child", "node.textContent.split(' ')[0]")
    assert following == sorted(following)
    tab.find("#tag-filter").send_keys("INTJ")
    assert {tag.removesuffix("?") for tag in tab.each("#lines .tag")} == {"INTJ"}
    tab.find("#tag-filter").send_keys(Keys.HOME)
    tab.find("#near").send_keys("under")
    tab.until(lambda: (lines := tab.each("#lines .kwic")) and all("under" in line for line in lines))

    tab.press(Keys.ESCAPE, "/", SCRIPT[:12], Keys.DOWN, Keys.ENTER)
    tab.until(lambda: tab.each("#lines mark") == [SCRIPT] * 3)
    assert tab.driver.title == "run: review"


def test_hebrew_runs_from_the_right_and_its_keyboard_answers(tab, serve, hebrew_run):
    server, run = serve(hebrew_run)
    tab.open(server.url)
    assert question(tab).startswith("IBM") and tab.each("#sentence", "getComputedStyle(node).direction") == ["rtl"]
    tab.run("document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'מ', code: 'KeyN', bubbles: true }))")
    status_says(tab, "Saved")
    assert Teacher(run).answers()[0]["tag"] == "NOUN"
    tab.press("/", "dog".translate(HEBREW), Keys.ENTER)
    tab.find("#lines .kwic")
    before, word, after = tab.boxes("#lines .line:first-child .kwic > *")
    assert before["left"] > word["left"] > after["left"]
