def test_the_demo_goes_from_text_to_a_tree(distcat, tmp_path):
    done = distcat("demo", "--out", tmp_path / "run")
    assert "Tokenizer: unicode" in done.stderr
    assert any({"the", "a", "an"} <= set(line.split()) for line in done.stdout.splitlines())
    assert "The/DET function/NOUN" in done.stdout
    assert "└─ . (punct)" in done.stdout
    assert distcat("tag", tmp_path / "run", "--format", "upos", input="the\n").stdout == "the/DET\n"
