"""English text that ships with Python, for a first run with nothing to download."""

import re
from pathlib import Path
from pydoc_data.topics import topics

CLASSES = 20
SENTENCE = "When a class is called, the call returns a new frobnicator object."


def write_demo_corpus(folder: Path) -> Path:
    """The prose of the language reference, without its code, tables and headings."""
    paragraphs = (paragraph for topic in topics.values() for paragraph in re.split(r"\n\s*\n", topic))
    prose = (" ".join(p.split()) for p in paragraphs if not re.search(r">>>|::=|[-=*]{4}|\|", p))
    file = folder / "python-reference.txt"
    file.write_text("\n\n".join(dict.fromkeys(p for p in prose if p.count(" ") > 8 and p[-1] in ".:")), "utf-8")
    return file
