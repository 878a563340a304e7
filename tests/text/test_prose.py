"""Sentences and tokens of raw text. Expected results have spaces between tokens, and ¶ between sentences."""

import random
import textwrap

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat.text.habits import with_habits
from distcat.text.judging import choose_tokenizer
from distcat.text.sentences import STRING
from distcat.text.settings import TextSettings
from distcat.text.tokenizers import split_texts, tokenise

PROSE = TextSettings(tokenizer="unicode")


def split(text, settings=PROSE):
    return " ¶ ".join(map(" ".join, tokenise(pa.array([text], STRING), settings)[0].to_lists()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("« Il neige. » Elle dort. « Tu viens ? » Non.", "« Il neige . » ¶ Elle dort . ¶ « Tu viens ? » ¶ Non ."),
        ("«\u202fOui\u202f!\u202f» dit-il. Bien.", "« Oui ! » dit-il . ¶ Bien ."),
        ("„Komm.“ Sie ging. »Nein!« Er blieb.", "„ Komm . “ ¶ Sie ging . ¶ » Nein ! « ¶ Er blieb ."),
        ('"Why?" he asked. "Go." She went.', '" Why ? " he asked . ¶ " Go . " ¶ She went .'),
        ("Hola. ¿Vienes? ¡Ya!", "Hola . ¶ ¿ Vienes ? ¶ ¡ Ya !"),
        ("他说：“好。”“谢谢！”再见。", "他 说 ： “ 好 。 ” ¶ “ 谢谢 ！ ” ¶ 再见 。"),
        ("「雨だ。」と思う。「雪？」猫だ。", "「 雨 だ 。 」 と 思う 。 ¶ 「 雪 ？ 」 ¶ 猫 だ 。"),
        ("Τι ώρα είναι; Δεν ξέρω\u037e Ναι.", "Τι ώρα είναι ; ¶ Δεν ξέρω \u037e ¶ Ναι ."),
        ("It rains; Tom stays.", "It rains ; Tom stays ."),
        ("Ինչո՞ւ եկար։ Չգիտեմ: Լավ։", "Ինչո՞ւ եկար ։ ¶ Չգիտեմ : ¶ Լավ ։"),
        ("ሰላም፡ነው። ደህና፡ነኝ፡፡ አንተስ፧", "ሰላም ነው ። ¶ ደህና ነኝ ፡፡ ¶ አንተስ ፧"),
        ("ང་བོད་པ་ཡིན། ལེགས་སོ།", "ང བོད པ ཡིན ། ¶ ལེགས སོ །"),
        ("वह आया। हम गए| ठीक", "वह आया । ¶ हम गए | ¶ ठीक"),
        ("Dr. J. Watt left the U.S. by ship. See Fig. 2.", "Dr. J. Watt left the U.S. by ship . ¶ See Fig. 2 ."),
        (
            "It is 5 km. Walk (or not! Ride) home.[3] Rest.",
            "It is 5 km . ¶ Walk ( or not ! Ride ) home . [ 3 ] ¶ Rest .",
        ),
        ("1. Boil it. Wait... then eat?! 😀 Yes", "1. Boil it . ¶ Wait ... then eat ?! 😀 ¶ Yes"),
        ("no capitals here. none at all.", "no capitals here . ¶ none at all ."),
        ("(See https://a.org/b_(c)?D=1#e), www.f.org.", "( See https://a.org/b_(c)?D=1#e ) , www.f.org ."),
        ("<a.b+c@d-e.co.uk>, @ann: #día2 #1 C#", "< a.b+c@d-e.co.uk > , @ann : #día2 # 1 C #"),
        ("请看https://a.cn/b，谢谢", "请看 https://a.cn/b ， 谢谢"),
        ("hi👩‍👩‍👧🇫🇷🇧🇷👍🏽 1️⃣", "hi 👩‍👩‍👧 🇫🇷 🇧🇷 👍🏽 1️⃣"),
        ("ma55 ti²¹-lo˥˧ ʻai ha'a anak‑anak, 3.50 12:30", "ma55 ti²¹-lo˥˧ ʻai ha'a anak‑anak , 3.50 12:30"),
        ('צה"ל می\u200cرود 3월 co\xadop a\u200bb', 'צה"ל می\u200cرود 3월 coop a b'),
    ],
)
def test_stops_quotes_and_tokens(text, expected):
    assert split(text) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["Storm closes the coast road", "Mayor opens a second school", "Farmers, at last, get rain"],
        ["It rained all day, and we stayed in.", "No bus came", "Nobody minded."],
        ["so we went to the shop, right", "yeah", "and then it was shut so we came home", "oh no"],
        ["hi, how are you", "fine, and you", "much the same", "see you later!"],
        ["Interview", *["well we lived by the river in those days you know", "yes", "we did"] * 9, "did you?"],
        ["床前明月光", "疑是地上霜", "举头望明月", "低头思故乡"] * 4,
        ["ذهب الولد إلى المدرسة في الصباح الباكر", "عاد", "جلس يقرأ كتابا عن البحر", "نام"],
        ["A Heading", "The paragraph under it is all on one line, and far longer."],
    ],
)
def test_a_sentence_on_each_line(lines):
    assert split("\n".join(lines)) == " ¶ ".join(map(split, lines))


@pytest.mark.parametrize("width", [24, 40, 72])
@pytest.mark.parametrize(
    "paragraph",
    [
        "Der Zug nach Wien hatte am Montag eine Stunde Verspätung. Die Gäste warteten im Saal des Bahnhofs. " * 3,
        "we waited by the well-known gate for an hour, and nobody came. then it began to rain on us. " * 3,
        "ذهب الولد إلى المدرسة في الصباح، ثم عاد إلى البيت. جلس يقرأ كتابا عن البحر. " * 3,
        "我们今天去学校看老师，老师很高兴。朋友明天去北京看电影。" * 6,
    ],
)
def test_wrapped_prose_under_a_heading(paragraph, width):
    assert split(f"Title\n{textwrap.fill(paragraph, width)}".replace("Title\nwe", "Title\n\nwe")) == (
        f"Title ¶ {split(paragraph)}"
    )


def test_wrapped_paragraphs_need_no_blank_lines():
    paragraphs = ["The train to the coast had left an hour before we reached the station in Porto.", "Oh.", "Wait."] * 5
    assert split("\n".join(textwrap.fill(one, 66) for one in paragraphs)) == " ¶ ".join(map(split, paragraphs))


def test_unwrapping_can_be_forced_or_forbidden():
    assert split("One\nTwo", PROSE.model_copy(update={"unwrap": "always"})) == "One Two"
    assert split("We went\nhome.", PROSE.model_copy(update={"unwrap": False})) == "We went ¶ home ."


@pytest.mark.parametrize(
    ("language", "text"),
    [("de-AT", "Am 3. Mai kam u. a. Obst, evtl. Birnen."), ("ru", "Там жил проф. Иванов."), ("fi", "Oli esim. Turku.")],
)
def test_a_language_brings_its_abbreviations(language, text):
    assert "¶" in split(text)
    assert split(f"{text} Ok.", TextSettings(tokenizer="unicode", language=language)).count("¶") == 1


def test_only_a_whole_word_is_an_abbreviation():
    assert split("Это стул. Он мой.", TextSettings(tokenizer="unicode", language="ru")) == "Это стул . ¶ Он мой ."


def test_abbreviations_and_ordinals_are_learnt_but_final_verbs_are_not():
    draw = random.Random(0)
    objects, names = ["tolu", "sefa", "ni", "ku"], ["Ama", "Rilo"]
    sentences = [
        f"{draw.choice(objects).title()} {draw.choice(['kap.', '7.', 'ni'])} {draw.choice(names)} "
        f"{draw.choice(objects)} {draw.choice(['edi', 'olu'])}."
        for _ in range(80)
    ]
    learnt = with_habits(PROSE, " ".join(sentences))
    assert learnt.abbreviations == ("#", "kap")
    assert split(" ".join(sentences), learnt).count("¶") == 79
    assert split("Ni kap. Ama edi 12. Tolu olu.", learnt) == "Ni kap. Ama edi 12 . ¶ Tolu olu ."


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        ("Pe 'olo ta. Ta kesa' 'olo mi. Mi kesa' pe.", "'"),
        ("Pe ’olo ta. Ta ’uma mi. Mi ’esa pe.", "’"),
        ("He said 'come here' and 'go home now'. 'Come home,' she said. The dogs' bowls are here.", ""),
        ("‘Fine day’ and ‘good night’ and ‘many thanks’ were all.", ""),
    ],
)
def test_glottal_stops_are_told_from_quotes(text, marks):
    assert with_habits(PROSE, text).word_characters == marks


@pytest.mark.parametrize(
    ("text", "tokenizer"),
    [
        ("Mr. Day met Prof. Ito , at 5 p.m. .\nThey left .", "whitespace"),
        ("我们 今天 去 学校 。", "whitespace"),
        ("ฉัน ไป ตลาด", "whitespace"),
        ("我们 今天 去 学校。他 不 去。", "spaced"),
        ("猫在睡觉\n狗在吃饭", "unicode"),
        ("ฉันไปตลาดกับแม่ตอนเช้า แมวนอนอยู่ใต้โต๊ะ", "unicode"),
        ("Tu viens ? Oui, je viens ! Quoi ?", "unicode"),
        ("Ka21 lo33.", "unicode"),
        ("fine day😀 #sun", "unicode"),
        ("你好吗 我是学生\n今天很热 我们去学校", "unicode"),
        ("look at the doggy\nacme inc. said mr. lee", None),
    ],
)
def test_raw_or_tokenised(text, tokenizer):
    assert choose_tokenizer(text) == tokenizer


def test_spaced_words_are_left_alone():
    assert split("老师 喜欢喝 咖啡。他 不 喝。", TextSettings()) == "老师 喜欢喝 咖啡 。 ¶ 他 不 喝 。"


@given(st.lists(st.text("aB1 .!\n\"'(-)#@/:猫。é😀", max_size=40), max_size=4))
def test_nothing_is_lost_and_no_text_affects_another(texts):
    sentences, counts, _, written = split_texts(pa.array(texts, STRING), PROSE, True)
    tokens = sentences.to_lists()
    assert ["".join(one.split()) for one in written.to_pylist()] == list(map("".join, tokens))
    for text, count in zip(texts, counts, strict=True):
        own, tokens = tokens[:count], tokens[count:]
        assert "".join(map("".join, own)) == "".join(text.split())
        assert " ¶ ".join(map(" ".join, own)) == split(text)
