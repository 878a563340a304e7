"""The formats of corpora. Those of field linguists have more tests beside these."""

import gzip
import json
import shutil
import zipfile

import pyarrow.parquet as pq
import pytest

from distcat import UserError, evaluate, induce, load, tag_corpus, tag_files
from distcat.alignment.tokens import open_bitext
from distcat.errors import DistcatWarning
from distcat.io import archives, blocks, decoding, xml
from distcat.io.formats import formats
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_blocks
from distcat.io.samples import samples_of
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.segmentation.symbols import read_passages
from distcat.store.location import Location
from tests.conftest import ROOT
from tests.io.samples import FILES, SENTENCES, archive, table, warc
from tests.io.test_readers import PROSE, WAYS_TO_SAVE, read, saved
from tests.toy import CLASSES, toy_conllu, toy_sentences

TMX = """<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx><header srclang="EN-us"/><body>
<tu><tuv xml:lang="fr"><seg>le <bpt>&lt;b></bpt><hi>chat</hi></seg></tuv>
<tuv xml:lang="en-US"><seg>a<ph>&lt;br></ph>cat</seg></tuv></tu>
<tu><tuv lang="en-US"><seg>alone</seg></tuv></tu>
<tu><tuv lang="fr"><seg>y</seg></tuv><tuv lang="en-US"><seg>x</seg></tuv></tu>
</body></tmx>"""
PAIRS = [(["a", "cat"], ["le", "chat"]), ([], []), (["x"], ["y"])]


def reading_of(path, **settings):
    settings = InputSettings(**settings)
    return Reading(Piece(*find_sources(path, settings)), settings)


def pairs(path, target=None, **settings):
    found = open_bitext(path, target, InputSettings(**settings))
    return [pair for block in found for pair in zip(*(side.to_lists() for side in block), strict=True)]


@pytest.mark.parametrize("name", FILES)
def test_every_format_as_people_save_it(tmp_path, name):
    ways = WAYS_TO_SAVE | ({} if "sv" in name else {"spaces": lambda text: text.replace("\n", " \n").encode()})
    for way, encoded in ways.items():
        path = saved(tmp_path, name + way * way.startswith("."), encoded(FILES[name](SENTENCES)))
        assert read(path) == SENTENCES, way
    assert read(saved(tmp_path, name, FILES[name](SENTENCES).encode("utf-16")), encoding="utf-16") == SENTENCES


@pytest.mark.parametrize("name", FILES)
def test_no_cut_loses_or_repeats_a_sentence(tmp_path, monkeypatch, name):
    path = saved(tmp_path, name, FILES[name](SENTENCES * 12))
    for size in (61, 700):
        for module in (decoding, blocks, xml):
            monkeypatch.setattr(module, "CHUNK", size)
        assert read(path, shard_bytes=1000) == SENTENCES * 12


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.gz"])
def test_an_archive_is_read_as_a_folder_is(tmp_path, name):
    files = {f"./in/{own}": FILES[own](SENTENCES) for own in sorted(FILES)}
    files |= {"z.txt.gz": gzip.compress(b"last"), "__MACOSX/._a": b"\0", ".git/HEAD": "no"}
    path = saved(tmp_path, name, archive(name, files))
    assert read(path) == [*SENTENCES * len(FILES), ["last"]]
    assert read(path, members=["*/a.vrt"]) == read(path, members=["eng.*"], format="columns") == SENTENCES
    assert "".join(part.text for part in read_passages(reading_of(path, members=["z*"]))) == "last\n"
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(UserError, match="holds no files that"):
        read(path, members=["none"])
    with pytest.raises(UserError, match="may be truncated"):
        read(saved(tmp_path, name, path.read_bytes()[:1024]), skip_bad_rows=True)


@pytest.mark.cluster
def test_formats_are_known_in_a_store(bucket):
    files = {name: FILES[name](SENTENCES).encode() for name in ("wiki_00", "a.conll", "a.json", "toolbox.txt")}
    for name, content in (files | {name: archive(name, files) for name in ("a.zip", "a.tgz")}).items():
        (Location.of(bucket) / name).write(content)
    assert read(f"{bucket}/[aw]*") == SENTENCES * 11
    with pytest.raises(UserError, match=r'"input\.format": "toolbox"'):
        read(f"{bucket}/toolbox.txt")


def test_a_bad_row_in_an_archive_names_its_file(tmp_path):
    path = saved(tmp_path, "a.zip", archive("zip", {"in/a.jsonl": '"a"\n{\n"b"\n'}))
    with pytest.raises(UserError, match=r"a\.zip/in/a\.jsonl, line 2: not one JSON"):
        read(path)
    assert len(list(read_blocks(reading := reading_of(path, skip_bad_rows=True), PROSE))) == 1
    assert [(line, reason[:14]) for line, reason in reading.bad_rows] == [(2, "in in/a.jsonl:")]


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_the_limits_of_archives(tmp_path, monkeypatch, name):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 1000)
    for files in ({"a.txt": b"\n" * 10**6}, {"a.txt.gz": gzip.compress(b"\n" * 10**6)}):
        with pytest.raises(UserError, match="expands to more than"):
            read(saved(tmp_path, name, archive(name, files)))
    with pytest.raises(UserError, match=r"b\.tar is an archive inside an archive"):
        read(saved(tmp_path, name, archive(name, {"b.tar": archive("tar", {"a": "a"})})))


def test_a_zip_that_cannot_be_unpacked_a_little_at_a_time_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as packed:
        packed.writestr("a.txt", "a")
    with pytest.raises(UserError, match="another method than deflate"):
        read(tmp_path / "a.zip")


def test_a_damaged_or_joined_tar_is_not_taken_to_end_early(tmp_path):
    whole = archive("tar", {"a.txt": "a", "b.txt": "b"})
    for content in (whole[:1024] + b"?" * 512 + whole[1536:], whole * 2):
        with pytest.raises(UserError, match="cannot be read"):
            read(saved(tmp_path, "a.tar", content))
    assert read(saved(tmp_path, "unnamed", whole)) == [["a"], ["b"]]


def test_each_line_of_a_crawled_page_ends_a_sentence(tmp_path):
    records = warc(b"x: y", "warcinfo") + warc("Home\nCafé open. Come in.\n\nWARC/1.0".encode())
    path = saved(tmp_path, "a.warc.wet.gz", gzip.compress(records) * 2)
    assert samples_of(find_sources(path, InputSettings()), InputSettings())[0].tokenizer == "unicode"
    assert read(path, text=PROSE)[:3] == [["Home"], ["Café", "open", "."], ["Come", "in", "."]]
    assert len(read(path)) == 6


def test_a_numbered_line_or_a_segment_is_one_sentence(tmp_path):
    for name in ("a.sgm", "xx_news-sentences.txt", "a.eaf"):
        path = saved(tmp_path, name, FILES[name]([["Go.", "Stay."]]))
        assert read(path, text=PROSE) == [["Go", ".", "Stay", "."]]


def test_columns_by_name_and_number(tmp_path):
    rows = [("2", 'a "b"\nc', "x"), ("", "", ""), ("3", "d", "y")]
    assert read(saved(tmp_path, "a.csv", table(rows)), column="2") == [["a", '"b"'], ["c"], ["d"]]
    path = saved(tmp_path, "a.csv", "sep=|\n" + table([("n", " body", "lang"), *rows], delimiter="|"))
    assert read(path, column="body", where=["lang=y"]) == [["d"]]
    with pytest.raises(UserError, match=r"The columns are: n, body, lang\. With no header, give numbers"):
        read(path)
    assert read(saved(tmp_path, "a.tsv", 'text\n"a\nb"\n"c"\n')) == [['"a'], ['b"'], ['"c"']]
    assert read(saved(tmp_path, "a.conll", "#tag\tO\nb\tO\n")) == [["#tag", "b"]]
    assert read(saved(tmp_path, "a.iob", "Ajax O\n12 O\n7 O\n30 O\n")) == [["Ajax", "12", "7", "30"]]
    assert read(saved(tmp_path, "a.iob", "1 a O\n2 b O\n\n1 c O\n")) == [["a", "b"], ["c"]]
    for name in ("a.iob", "a.vrt"):
        assert read(saved(tmp_path, name, "New York\tN\nis\tV\n")) == [["New York", "is"]]
        assert read(tmp_path / name, column="2") == [["N", "V"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\n1,"a\nb"\n2,c,d\n', "line 4: the first row has 2 columns, and this has 3"),
        ("a.csv", 'id,text\n1,a\n2,"b\n3,c\n', "line 3: this row's quotation marks"),
        ("a.tsv", "id\ttext\n\n1\n", "line 3: the first row has 2"),
        ("a.iob", "a\tO\n\nb\tO\n\tO\n", "line 4: there is no word in column 1"),
        ("a.conll", "doc 0 word\n" * 10, "its first column repeats 'doc'"),
        ("a.conllup", "# global.columns = ID FORM\n1\ta\n2\tb\tc\n", "line 3: global.columns names 2"),
        ("a.conll", "we went\nand then we left\n" * 10, "its rows differ in their number of columns"),
        ("a.tsv", "# 1\nOslo\tN\nis\tV\n\nIt\tP\n", 'a token on each line; .*"columns"'),
        ("a.tmx", '<?xml version="1.0" encoding="Shift_JIS"?><tmx/>', "line 1: its declared encoding"),
        ("a.conllup", "1\ta\n", "line 1: CoNLL-U Plus starts"),
        ("a.vrt", "<s>\na\tX\n\tX\n</s>\n", "line 3: there is no word"),
        ("wiki_00", FILES["wiki_00"]([["a"]]) + "b\n", "line 6: this line lies outside"),
        ("wiki_00", FILES["wiki_00"]([["a"]])[:-7], "line 4: the last <doc> has no end"),
        ("a-sentences.txt", "1\ta\nb\n", "line 2: expected a number"),
        ("a.sgm", "<seg>a</seg>\n<seg>b\n<seg>c</seg>\n", "line 2: this <seg> has no end"),
        ("a.sgm", "<REUTERS>a</REUTERS>", "has no <seg>"),
        ("a.wet", warc(b"a\nb") + warc(b"c\n\xff"), "line 15: byte 0xff"),
        ("a.wet", warc(b"a\nb") + warc(b"cd")[:-5], "line 9: the file ends inside"),
        ("a.wet", warc(b"abc").replace(b": 3", b": 1"), "line 6: expected a WARC record"),
        ("a.warc", warc(b"<p>", "response"), "line 1: .* WET file"),
        ("a.json", '[\n{"text": "a"},\n{"text":\n 3}]', "line 3: 'text' is neither"),
        ("a.json", '[\n{"text": "a"},\n{"text":\n a}]', "line 4: not one JSON array"),
        ("a.json", '[\n{"text": "a"},\n', "line 3: the array has no end"),
        ("a.json", '[{"text": "a"}]\n[{"text": "a"}]', "line 2: .* nothing after"),
        ("a.json", "[" * 10**5, "line 1: .*nested too deeply"),
        ("a.tmx", TMX, "its languages are fr, en-us"),
        ("a.tmx", "<tmx>\n<a>\n</tmx>", "line 3: not well-formed XML"),
        ("a.tmx", '<!DOCTYPE tmx [<!ENTITY e "x">]>\n<tmx>&e;</tmx>', "line 1: .* none is ever resolved"),
        ("a.tmx", '<!DOCTYPE tmx SYSTEM "a.dtd">\n<tmx>&e;</tmx>', "line 2: .* none is ever resolved"),
        ("a.tmx", "<tmx>" + "<a>" * 200, "line 1: elements are nested more than 100"),
        ("a.eaf", "<html/>", "line 1: expected <ANNOTATION_DOCUMENT>"),
        ("a.txt", "1\ta b\n2\tc\n3\td\n", '"leipzig"'),
        ("a.txt", "1\teng\ta\n" * 3, '"tsv"'),
        ("a.txt", "id\ttext\n" + "1\ta b\n" * 3, '"tsv"'),
        ("a.txt", '<doc n="1">\na\n</doc>\n', '"wikiextractor"'),
        ("a.txt", "Oslo B-LOC\nis O\n\ncold O\n", '"columns"'),
        ("a.txt", "\\t a\n\\g b\n\\l c\n", '"toolbox"'),
        ("a.txt", "The DT\ndog NN\n. .\n\nIt PRP\n", '"columns"'),
        ("a.txt", '[\n "a b",\n "c"\n]\n', '"json"'),
        ("a.xlf", '<?xml version="1.0"?>\n<xliff/>', "XML is not an input format"),
        ("page", "\n<!DOCTYPE html><p>a", "HTML is not an input format"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\na\n", "SubRip is not an input format"),
        ("a.zip", archive("zip", {"a.vtt": "WEBVTT\n"}), "WebVTT is not .* chooses among an archive's files"),
        ("a.txt", "9\ta\n5\tb\n5\tc\n2\td\n1\te\n", "word list with counts"),
        ("a.txt", "a 9\nb 5\nc 5\nd 2\ne 1\n", "word list with counts"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_bad_or_doubtful_input_is_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read(saved(tmp_path, name, content))


@pytest.mark.parametrize("content", ["<s> a b </s>\n<s> c </s>\n", "1 man went\n2 men went\n3 too\n", "a\tb\nc\td\n"])
def test_plain_text_is_not_taken_for_more(tmp_path, content):
    assert read(saved(tmp_path, "a.txt", content)) == [line.split() for line in content.splitlines()]


def test_a_bad_row_spoils_only_its_sentence(tmp_path):
    files = {"a.iob": "a\tO\n\nb\tO\n\tO\n\nc\tO\n", "a.csv": "text\na\nb,b\nc\n"}
    files["a.conllup"] = "# global.columns = FORM\na\n\nb\nb\tb\n\nc\n"
    for name, content in files.items():
        found = read_blocks(reading_of(saved(tmp_path, name, content), skip_bad_rows=True), PROSE)
        assert [one for block in found for one in block.sentences.to_lists()] == [["a"], [], ["c"]]


def test_bitexts(tmp_path):
    lines = "a cat\tle chat\n\nx\ty\n"
    rows = [{"source": " ".join(source), "target": " ".join(target)} for source, target in PAIRS]
    files = {
        "a.tmx": TMX,
        "a.txt": lines,
        "a.tsv": lines,
        "b.tsv": f"Source\tTarget\n{lines}",
        "a.json": json.dumps(rows),
    }
    files |= {"b.tmx": TMX.encode("utf-16"), "a.zip": archive("zip", {"a.tmx": TMX})}
    for name, content in files.items():
        assert pairs(saved(tmp_path, name, content)) == PAIRS, name
    assert pairs(tmp_path / "a.tmx", column="fr,en") == [pair[::-1] for pair in PAIRS]
    assert read(tmp_path / "a.tmx", column="fr") == [["le", "chat"], ["y"]]
    sides = [saved(tmp_path, f"{n}.sgm", FILES["a.sgm"](side)) for n, side in enumerate(zip(*PAIRS, strict=True))]
    assert pairs(*sides) == PAIRS
    path = saved(tmp_path, "c.txt", "a\tb\tc\n")
    assert pairs(path, column="3,1") == [(["c"], ["a"])]
    for wider in (path, saved(tmp_path, "c.tmx", TMX.replace('<tuv lang="fr"', '<tuv lang="de"'))):
        with pytest.raises(UserError, match=r"input\.column"):
            pairs(wider)


def test_every_format_is_tagged_into_a_table(tmp_path, toy_run):
    names = FILES.keys() - {"tokens.json"}  # its `text` is a list, which shares no column with strings
    for name in names:
        saved(tmp_path / "in", name, FILES[name](SENTENCES))
    saved(tmp_path / "in", "a.wet", warc(b"the dog"))
    saved(tmp_path / "in", "a.zip", archive("zip", {"a.txt": "the dog"}))
    tag_corpus(load(toy_run), tmp_path / "in", tmp_path / "out", settings={"text.tokenizer": "whitespace"})
    rows = pq.read_table(tmp_path / "out").to_pylist()
    assert sorted(row["tokens"] for row in rows) == sorted(SENTENCES * len(names) + [["the", "dog"]] * 2)
    assert {(row["url"], row["title"], row["tier"]) for row in rows} >= {("u", "t", None), (None, None, "tx@A")}


def test_conllu_plus_and_archives_are_gold(tmp_path, toy_run):
    gold = toy_conllu(20)
    plus = "".join("\t".join(line.split("\t")[3:0:-2]) + "\n" for line in gold.splitlines())
    scores = evaluate(toy_run, saved(tmp_path, "a.conllu", gold))
    assert evaluate(toy_run, saved(tmp_path, "a.conllup", f"# global.columns = UPOS FORM\n{plus}")) == scores
    assert evaluate(toy_run, saved(tmp_path, "a.tgz", archive("tgz", {"a.conllu": gold}))) == scores


def test_a_model_of_release_0_2_says_when_it_reads_a_file_otherwise(tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/categories", tmp_path / "run")
    path = saved(tmp_path, "wiki_00", FILES["wiki_00"](toy_sentences(330)))
    with pytest.warns(DistcatWarning, match="wiki_00 is read as wikiextractor, but release 0.2"):
        list(tag_files(load(run), path))
    with pytest.warns(DistcatWarning, match="reads it as before"):
        induce(path, run, classes=CLASSES, until="shards")
    with pytest.warns(DistcatWarning, match=r"a\.tmx is read as tmx, but release 0\.2"):
        load(ROOT / "tests/stored/0.2/alignment").align_files(saved(tmp_path, "a.tmx", TMX))


def test_the_manual_lists_every_format():
    page = (ROOT / "docs/input.md").read_text("utf-8")
    for name, format in formats().items():
        row = next(line for line in page.splitlines() if line.startswith(f"| `{name}` |"))
        assert all(f"`.{extension}`" in row for extension in format.EXTENSIONS), name
