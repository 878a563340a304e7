"""ELAN, FLEx, Toolbox and CHAT, and writing categories back."""

import re
from xml.etree import ElementTree

import pyarrow as pa
import pytest

from distcat import UserError, load, tag_files
from distcat.io import xml
from distcat.io.writers import labelled
from distcat.text.settings import TextSettings
from tests.io.samples import FILES, SENTENCES, annotation, eaf, flextext
from tests.io.test_formats import reading_of
from tests.io.test_readers import read, saved

SLOTS = (
    "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{n}"/>' for n in (1, 5, 9)) + '<TIME_SLOT TIME_SLOT_ID="u"/>'
)
STORY = eaf(
    {
        'TIER_ID="gloss" PARENT_REF="words" LINGUISTIC_TYPE_REF="note"': annotation("g1", "B b", ANNOTATION_REF="w2")
        + annotation("g2", "A", ANNOTATION_REF="w1"),
        'TIER_ID="tx@A"': annotation("a2", "e f", TIME_SLOT_REF1="t9") + annotation("a1", "a b", TIME_SLOT_REF1="t1"),
        'TIER_ID="tx@B"': annotation("b1", "c d", TIME_SLOT_REF1="t5") + annotation("b2", "", TIME_SLOT_REF1="t9"),
        'TIER_ID="words" PARENT_REF="tx@A" LINGUISTIC_TYPE_REF="parts"': annotation("w3", "e", ANNOTATION_REF="a2")
        + annotation("w2", "b", ANNOTATION_REF="a1", PREVIOUS_ANNOTATION="w1")
        + annotation("w1", "a", ANNOTATION_REF="a1"),
        'TIER_ID="timed" PARENT_REF="tx@A" LINGUISTIC_TYPE_REF="timed"': annotation("x1", "a", TIME_SLOT_REF1="t1")
        + annotation("x2", "b", TIME_SLOT_REF1="u")
        + annotation("x3", "e", TIME_SLOT_REF1="t9"),
    },
    SLOTS,
)
INTERLINEAR = flextext("""<phrase><words>
  <word>
    <item type="txt" lang="x">dogs</item><item type="txt" lang="ipa">dɔgz</item>
    <morphemes><morph><item type="txt" lang="x">dog</item></morph>
    <morph><item type="txt" lang="x">-s</item></morph></morphemes>
  </word>
  <word><item type="txt" lang="x"><run lang="x">bark</run></item></word>
  <word><item type="punct" lang="x">.</item></word>
</words><item type="gls" lang="en">free words</item></phrase>
<phrase><item type="txt" lang="x">not cut</item><words/></phrase>""")


def written(path, format, **settings):
    """With two layers, as any labeller may give."""

    def label(sentences):
        words = sentences.tokens().to_pylist()
        layers = {"upper": [word.upper() for word in words], "odd": ["<&>"] * len(words)}
        return {name: pa.array(own, pa.large_string()) for name, own in layers.items()}

    return b"".join(labelled(format, [reading_of(path, **settings)], TextSettings(), label))


def test_elan_tiers(tmp_path):
    path = saved(tmp_path, "a.eaf", STORY)
    with pytest.raises(UserError, match=r"several tiers.* gloss \('B b'\), tx@A \('e f'\), tx@B"):
        read(path)
    assert read(path, tier=["tx@*"]) == [["a", "b"], ["c", "d"], ["e", "f"]]
    assert read(path, tier=["words"]) == read(path, tier=["timed"]) == [["a", "b"], ["e"]]
    assert read(path, tier=["gloss"]) == [["A", "B b"]]
    with pytest.raises(UserError, match="no text on the tier tx;"):
        read(path, tier=["tx"])
    assert read(path, tier=["tx"], skip_bad_rows=True) == []
    for target, problem in (("gone", "refers to none"), ("w3", "more than 100 deep")):
        with pytest.raises(UserError, match=rf"line \d+: .*{problem}"):
            read(saved(tmp_path, "a.eaf", STORY.replace('REF="a2"', f'REF="{target}"')), tier=["words"])


def test_flex_tiers(tmp_path):
    path = saved(tmp_path, "a.flextext", INTERLINEAR)
    assert read(path) == [["dogs", "bark", "."], ["not", "cut"]]
    assert read(path, tier=["morph-txt-*"]) == [["dog", "-s", "bark", "."]]
    assert read(path, tier=["word-txt-ipa"]) == [["dɔgz", "."]]
    assert read(path, tier=["phrase-gls-en"]) == [["free", "words"]]
    with pytest.raises(UserError, match=r"from phrase-gls-en \('free words'\), word-txt-x"):
        read(path, tier=["gloss"])


def test_a_toolbox_sentence_may_wrap(tmp_path):
    content = "\\id a\n\\ref 1\n\\tx a b\n\\mb a -b\n\n\\tx c\n d\n\\mb c\n\\ft free\n\\ref 2\n\\tx e\n\\id b\n\\tx f\n"
    path = saved(tmp_path, "a.txt", content)
    assert read(path) == [["a", "b", "c", "d"], ["e"], ["f"]]
    assert read(path, tier=["\\mb"]) == [["a", "-b", "c"]]
    with pytest.raises(UserError, match=r"no text on the tier tx; .* t \('a b'\)"):
        read(saved(tmp_path, "a.txt", content.replace("\\tx", "\\t")))


@pytest.mark.parametrize(
    ("utterance", "words"),
    [
        ("<I want> [/] <I <you> [/] need> [//] we want it .", "we want it ."),
        ("(be)cause &-uh &=laughs he goed [: went] [* m] (.) 0to doggy@c +...", "because he went doggy +..."),
        ("+< no:, ice+cream ‡ Mr_Dog [=! cries] xxx ? [+ bch] \x151_20\x15", "no , ice+cream ‡ Mr_Dog ?"),
        ("⌈↫b-b↫boy⌉ <is it> [>] “here”\n\tnow.", "boy is it here now ."),
        ("xxx .", ""),
    ],
)
def test_chat_codes_are_not_words(tmp_path, utterance, words):
    assert read(saved(tmp_path, "a.cha", f"@Begin\n*CHI:\t{utterance}\n@End\n")) == [words.split()] * bool(words)


def test_chat_tiers(tmp_path):
    content = "@UTF8\n@Comment:\ta\n\tb\n*MOT:\thi .\n%pho:\thaɪ\n*CHI:\tno .\n%pho:\tnoʊ\n"
    path = saved(tmp_path, "a.txt", content)
    assert read(path) == [["hi", "."], ["no", "."]]
    assert read(path, tier=["MOT"]) == [["hi", "."]]
    assert read(path, tier=["CHI", "%pho"]) == [["noʊ"]]
    with pytest.raises(UserError, match="line 8: a line of CHAT"):
        read(saved(tmp_path, "a.cha", content + "*MOT hi\n"))


def is_within(old, new):
    """Whether the new only adds to the old."""
    remaining = iter(new)
    return all(byte in remaining for byte in old)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_elan_gets_tiers_of_words_and_labels(tmp_path, encoding):
    declared = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><!-- kept -->\n'
    old = (declared + FILES["a.eaf"](SENTENCES)).replace("\n", "\r\n").encode(encoding, "xmlcharrefreplace")
    path = saved(tmp_path, "b.eaf", new := written(saved(tmp_path, "a.eaf", old), "elan"))
    assert read(path, tier=["tx@A"]) == read(path, tier=["tx-words@A"]) == SENTENCES
    assert read(path, tier=["tx-upper@A"]) == [[word.upper() for word in words] for words in SENTENCES]
    assert read(path, tier=["tx-odd@A"])[2] == ["<&>"] * 4
    assert is_within(old.decode(encoding).replace("5000", "5048"), text := new.decode(encoding))
    assert not re.search(r"[^\r]\n", text)
    root = ElementTree.fromstring(new)
    assert [child.tag for child in root][2:] == ["TIER"] * 4 + ["LINGUISTIC_TYPE"] * 6 + ["CONSTRAINT"] * 2
    assert {tier.get("PARTICIPANT") for tier in root.iter("TIER")} == {"A"}


def test_utterances_are_tokenised_as_their_file_is(tmp_path):
    path = saved(tmp_path, "a.eaf", FILES["a.eaf"]([["Come,", "quickly."], ["Wait,", "please!"], ["(so)"]]))
    words = read(saved(tmp_path, "b.eaf", written(path, "elan")), tier=["tx-words@A"])
    assert words == read(path, text=TextSettings())
    assert words[2] == ["(", "so", ")"]


def test_elan_words_get_labels_and_no_tier_is_replaced(tmp_path):
    path = saved(tmp_path, "a.eaf", STORY)
    for _ in range(2):
        saved(tmp_path, "a.eaf", written(path, "elan", tier=["words"]))
    assert read(path, tier=["words-upper"]) == read(path, tier=["words-upper-2"]) == [["A", "B"], ["E"]]


def test_flex_words_get_items(tmp_path, monkeypatch):
    monkeypatch.setattr(xml, "CHUNK", 200)
    path = saved(tmp_path, "b.flextext", new := written(saved(tmp_path, "a.flextext", INTERLINEAR), "flex"))
    assert is_within(INTERLINEAR.encode(), new)
    assert read(path) == read(tmp_path / "a.flextext")
    assert read(path, tier=["*-upper-en"]) == [["DOGS", "BARK", "."], ["NOT", "CUT"]]
    assert read(path, tier=["word-odd-en"]) == [["<&>", "<&>", "."]]
    with pytest.raises(UserError, match=r"line 4: .* 'upper' already"):
        written(path, "flex")


def test_vertical_files_get_columns(tmp_path):
    old = "<!-- #vrt positional-attributes: word pos -->\n<s>\na\tX\n<g/>\n&lt;\tY\n</s>\n<s>\n\tZ\n</s>\n"
    odd = "\t&lt;&amp;&gt;\n"
    new = old.replace("pos -", "pos upper odd -").replace("X\n", f"X\tA{odd}").replace("Y\n", f"Y\t&lt;{odd}")
    assert written(saved(tmp_path, "a.vrt", old), "vertical", skip_bad_rows=True).decode() == new.replace(
        "Z", "Z\t_\t_"
    )
    assert (
        written(saved(tmp_path, "a.txt", "a <s>\n\n"), "vertical").decode()
        == f"<s>\na\tA{odd}&lt;s&gt;\t&lt;S&gt;{odd}</s>\n"
    )


def test_tag_writes_its_categories_back(tmp_path, toy_run):
    tagger, words = load(toy_run), ["the", "dog", "saw", "a", "dog", "."]
    tags = [list(map(str, tagger.tag(words)))]
    for name, format, settings in (
        ("a.eaf", "elan", {"tier": ["tx-category@A"]}),
        ("a.flextext", "flex", {"tier": ["word-category-en"]}),
        ("a.vrt", "vertical", {"column": "4"}),
    ):
        output = b"".join(tag_files(tagger, saved(tmp_path, name, FILES[name]([words])), format))
        assert read(saved(tmp_path, f"new.{name}", output), **settings) == tags
    with pytest.raises(UserError, match=r"a\.vrt is read as vertical"):
        list(tag_files(tagger, tmp_path / "a.vrt", "elan"))
