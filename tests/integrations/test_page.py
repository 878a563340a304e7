import pytest

from tests.manual import blocks_of, run_block
from tests.toy import toy_text


def test_the_examples_run(tmp_path):
    for library in ("spacy", "sklearn", "datasets"):
        pytest.importorskip(library)
    (tmp_path / "corpus.txt").write_text(toy_text())
    for language, code in blocks_of("docs/integrations.md"):
        run_block(language, code, tmp_path)
    assert (tmp_path / "pipeline/distcat/model.zip").is_file()
