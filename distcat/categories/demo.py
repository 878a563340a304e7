"""What `demo` needs: English text that ships with Python, and a quick first compile."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pydoc_data.topics import topics

CLASSES = 20
SENTENCE = "The function returns a new frobnicator from the list."
_TAGGED = "1\tdogs\t_\tNOUN\t_\t_\t_\t_\t_\t_\n2\tbark\t_\tVERB\t_\t_\t_\t_\t_\t_\n\n"


def write_demo_corpus(folder: Path) -> Path:
    """The prose of the language reference, without its code, tables and headings."""
    paragraphs = (paragraph for topic in topics.values() for paragraph in re.split(r"\n\s*\n", topic))
    prose = (" ".join(p.split()) for p in paragraphs if not re.search(r">>>|::=|[-=*]{4}|\|", p))
    file = folder / "python-reference.txt"
    file.write_text("\n\n".join(dict.fromkeys(p for p in prose if p.count(" ") > 8 and p[-1] in ".:")), "utf-8")
    return file


@contextmanager
def compiling_the_parser(scratch: Path) -> Iterator[None]:
    """numba compiles on one thread. Another process fills its cache meanwhile, by parsing two words."""
    (text := scratch / "two-words.conllu").write_text(_TAGGED, "utf-8")
    arguments = "parse", str(text), "--config", "plain", "--out", str(scratch / "grammar"), "--workers", "1"
    command = sys.executable, "-P", "-m", "distcat", *arguments
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        finally:
            helper.kill()
