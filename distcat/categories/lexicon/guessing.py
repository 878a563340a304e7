"""The tagger's guesses for a few unseen words, without its loading the whole lexicon."""

from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from distcat.categories.lexicon.rows import rows_for
from distcat.categories.stored import CATEGORIES, LEXICON_SCHEMA
from distcat.categories.tagger import Tagger
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_table
from distcat.text.sentences import STRING


def guess_rows(version: Version, unseen: list[str], trust_templates: bool) -> pa.Table:
    """Rows like the lexicon's, with a count of 0."""
    words = pa.array(unseen, STRING)
    lower_case = rows_for(version.file(LEXICON), pc.utf8_lower(words).to_pylist())  # a guess draws on these
    memberships = Tagger(version, trust_templates, rows=lower_case).memberships(words)
    paths = read_table(version.file(CATEGORIES), ["path"])["path"].to_pylist()
    rows = []
    for word, (start, stop) in zip(unseen, pairwise(memberships.indptr), strict=True):
        shares = zip(memberships.indices[start:stop], memberships.data[start:stop], strict=True)
        guesses = [{"category": category, "probability": share} for category, share in shares]
        rows.append(
            guesses[0] | {"word": word, "count": 0, "memberships": guesses, "path": paths[guesses[0]["category"]]}
        )
    return pa.Table.from_pylist(rows, LEXICON_SCHEMA)
