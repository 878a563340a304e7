"""The same sentences in every format."""

import csv
import io
import json
import tarfile
import zipfile
from html import escape

SENTENCES = [["Thé", "<", "owl", "&", "hunts", "."], ["#", "1", "said", '"', "so", '"'], ["한글", ",", "ok", "?"]]


def _each(template, sentences, spell=str):
    return "".join(template.format(n=n, text=spell(" ".join(words))) for n, words in enumerate(sentences, 1))


def _rows(template, sentences, around="{}\n", spell=str):
    rows = ("".join(template.format(n=n, word=spell(word)) for n, word in enumerate(own, 1)) for own in sentences)
    return "".join(map(around.format, rows))


def table(rows, **dialect):
    csv.writer(file := io.StringIO(), lineterminator="\n", **dialect).writerows(rows)
    return file.getvalue()


def _table(sentences, **dialect):
    return table([("id", "Text"), *enumerate(map(" ".join, sentences))], **dialect)


def warc(content, kind="conversion"):
    header = f"WARC-Type: {kind}\r\nWARC-Target-URI: a:b\r\nContent-Length: {len(content)}\r\n"
    return f"WARC/1.0\r\n{header}\r\n".encode() + content + b"\r\n\r\n"


def eaf(tiers, slots=""):
    """`tiers` has the markup of each one's annotations, by its attributes."""
    body = "".join(f"<TIER {own}>\n{annotations}</TIER>\n" for own, annotations in tiers.items())
    kinds = {"parts": "Symbolic_Subdivision", "note": "Symbolic_Association", "timed": "Time_Subdivision"}
    types = "".join(
        f'<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="{name}" CONSTRAINTS="{own}"/>\n' for name, own in kinds.items()
    )
    header = '<HEADER><PROPERTY NAME="lastUsedAnnotationId">5000</PROPERTY></HEADER>'
    return f"<ANNOTATION_DOCUMENT>{header}\n<TIME_ORDER>{slots}</TIME_ORDER>\n{body}{types}</ANNOTATION_DOCUMENT>\n"


def annotation(name, text, **links):
    tag = "REF_ANNOTATION" if "ANNOTATION_REF" in links else "ALIGNABLE_ANNOTATION"
    own = "".join(f' {key}="{value}"' for key, value in links.items())
    value = f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
    return f'<ANNOTATION><{tag} ANNOTATION_ID="{name}"{own}>{value}</{tag}></ANNOTATION>\n'


def _elan(sentences):
    annotations = (annotation(f"a{n}", " ".join(words), TIME_SLOT_REF1="t") for n, words in enumerate(sentences))
    return eaf({'TIER_ID="tx@A" PARTICIPANT="A"': "".join(annotations)})


def flextext(phrases):
    return f"<document>\n<interlinear-text><phrases>\n{phrases}</phrases></interlinear-text></document>\n"


def _flex(sentences):
    word = '<word><item type="txt" lang="x">{word}</item><item type="gls" lang="en">g{n}</item></word>\n'
    return flextext(_rows(word, sentences, "<phrase><words>{}</words></phrase>\n", escape))


def archive(name, files):
    content = io.BytesIO()
    files = {path: own.encode() if isinstance(own, str) else own for path, own in files.items()}
    if name.endswith("zip"):
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as packed:
            for path, own in files.items():
                packed.writestr(path, own)
    else:
        with tarfile.open(fileobj=content, mode="w:gz" if name.endswith("gz") else "w") as packed:
            for path, own in files.items():
                (member := tarfile.TarInfo(path)).size = len(own)
                packed.addfile(member, io.BytesIO(own))
    return content.getvalue()


FILES = {
    "eng.train": lambda s: "-DOCSTART- -X- O\n\n" + _rows("{word} NN O\n", s),
    "a.conll": lambda s: _rows("{word}\tO\n", s, "# id = 1\n{}\n"),
    "2009.conll": lambda s: _rows("{n}\t{word}" + "\t_" * 12 + "\n", s),
    "a.conllup": lambda s: "# global.columns = ID UPOS FORM X:Y\n" + _rows("{n}\tX\t{word}\t*\n", s, "# a\n{}\n"),
    "plus.conllu": lambda s: "# global.columns = FORM UPOS\n" + _rows("{word}\tX\n", s),
    "a.vrt": lambda s: (
        "<text>\n" + _rows("{word}\tX\t<unknown>\n<g/>\n", s, '<s n="1">\n{}</s>\n', escape) + "</text>\n"
    ),
    "korp.vrt": lambda s: (
        "<!-- #vrt positional-attributes: ref word -->\n" + _rows("{n}\t{word}\n", s, "<s>\n{}</s>\n")
    ),
    "vertical.txt": lambda s: _rows("{word}\n", s, "<s>\n{}</s>\n"),
    "wiki_00": lambda s: _each('<doc id="{n}" url="u" title="t">\n\n{text}\n\n</doc>\n', s, escape),
    "wiki_01": lambda s: _each('{{"id": "{n}", "text": {text}}}\n', s, json.dumps),
    "xx_news-sentences.txt": lambda s: _each("{n}\t{text}\n", s),
    "a.sgm": lambda s: "<srcset>\n<doc>\n" + _each('<seg id="{n}"> {text}\n</seg>\n', s) + "</doc>\n</srcset>\n",
    "a.json": lambda s: json.dumps([{"n": 1.5, "text": " ".join(words)} for words in s], indent=1),
    "one-line.json": lambda s: json.dumps(list(map(" ".join, s))),
    "tokens.json": json.dumps,
    "a.csv": _table,
    "excel.csv": lambda s: _table(s, delimiter=";", quoting=csv.QUOTE_ALL),
    "quoted.tsv": lambda s: _table(s, delimiter="\t"),
    "a.tsv": lambda s: "id\ttext\n" + _each("{n}\t{text}\n", s),
    "a.eaf": _elan,
    "a.flextext": _flex,
    "flex.xml": _flex,
    "toolbox.txt": lambda s: "\\_sh v3.0  400  Text\n\n" + _each("\\ref {n}\n\\tx {text}\n\\ft no\n\n", s),
}
