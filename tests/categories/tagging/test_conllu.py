import json

import pytest

from distcat import load, parse, tag_files

PROSE = 'The dog ran, and the cat saw it. "A dog ran," she said.'
TEXTS = ["The dog ran, and the cat saw it.", '"A dog ran," she said.']


@pytest.mark.parametrize("command", ["tag", "parse"])
@pytest.mark.parametrize(("name", "content"), [("a.txt", PROSE), ("a.jsonl", json.dumps({"text": PROSE}))])
def test_other_input_gets_numbers_texts_and_spacing(toy_run, tmp_path, command, name, content):
    files, settings = [tmp_path / name, tmp_path / f"other-{name}"], {"text.tokenizer": "unicode"}
    for file in files:
        file.write_text(content)
    if command == "tag":
        blocks = tag_files(load(toy_run), files, "conllu", settings)
    else:
        blocks = parse(files, categories=toy_run, config="fast", settings=settings).parse_files(files)
    sentences = [one.split("\n") for one in b"".join(blocks).decode().strip().split("\n\n")]
    for number, (text, lines) in enumerate(zip(TEXTS * 2, sentences, strict=True), 1):
        rows = [line.split("\t") for line in lines[2:]]
        assert lines[:2] == [f"# sent_id = {number}", f"# text = {text}"]
        assert "".join(row[1] + " " * ("SpaceAfter=No" not in row[9]) for row in rows) == text + " "
        assert all(len(row) == 10 and row[3].isupper() for row in rows)
