"""What a notebook shows of a parser."""

from distcat.pages.notebook import table_html
from distcat.parsing.lexicon.order import PLACES
from distcat.parsing.parser import ORDER, Parser


def model_html(parser: Parser, title: str) -> str:
    rows = [
        {"word order": f"{row['word']} {PLACES[row['order']]} {row['other']}"}
        | {"before": row["before"], "after": row["after"]}
        for row in (parser.word_order() if ORDER in parser.version.manifest.files else ())
        if row["before"] or row["after"]
    ]
    return table_html(rows, title, "Guesses, counted in the grammar's own trees.")
