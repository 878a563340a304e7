import subprocess
import sys

import pyarrow as pa
import pytest

import distcat
from tests.toy import CLASSES, tagged_sentences, toy_sentences, toy_text

datasets = pytest.importorskip("datasets")

from distcat.integrations.datasets import tag_dataset  # noqa: E402

LINES = toy_text(60).splitlines()
FRESH = """
import sys, datasets, distcat
from distcat.integrations.datasets import tag_dataset
print(tag_dataset(distcat.load(sys.argv[1]), datasets.load_from_disk(sys.argv[2]), num_proc=2).cache_files)
"""


@pytest.fixture
def posts(tmp_path):
    rows = datasets.Dataset.from_dict({"text": LINES, "label": ["a", "b"] * 30}).class_encode_column("label")
    rows.save_to_disk(tmp_path / "posts")
    return datasets.load_from_disk(tmp_path / "posts")


def learnt(corpus, **settings):
    tagger = distcat.induce(corpus, classes=CLASSES, config="fast", settings=settings)
    return tagger.version.manifest.files["lexicon.parquet"]


def test_only_the_rows_that_a_dataset_shows_are_learnt(posts):
    expected = learnt(pa.table({"text": LINES[::2]}))
    stream = datasets.IterableDataset.from_generator(lambda: ({"body": line} for line in LINES[::2]))
    assert learnt(posts.select(range(0, 60, 2)).shuffle(0).with_format("numpy")) == expected
    assert learnt(posts.to_iterable_dataset(3).shuffle(0).filter(lambda row: row["label"] == 0)) == expected
    assert learnt(stream.map(lambda row: {"text": row["body"]}, remove_columns="body")) == expected


def test_the_other_learners_take_one():
    words, tags = toy_sentences(20), [[tag for _, tag in sentence] for sentence in tagged_sentences(20)]
    rows = datasets.Dataset.from_dict({"tokens": words, "upos": tags, "source": words, "target": tags})
    options = {"config": "fast", "settings": {"train.rounds": 1}}
    assert len(distcat.parse(rows.to_iterable_dataset(), **options).parse(words[0], tags[0])) == len(words[0])
    assert distcat.align(rows, **options).version.facts.sentences == 20


def test_what_cannot_be_read_is_named(posts, toy_run):
    for corpus, message in [
        (datasets.DatasetDict(train=posts), "one split of the dataset: train"),
        (posts.with_transform(lambda rows: rows), "has a transform"),
        (posts.select([]), "empty"),
        (posts.rename_column("text", "body"), "text column is unclear"),
    ]:
        with pytest.raises(distcat.UserError, match=message):
            distcat.induce(corpus)
    with pytest.raises(distcat.UserError, match="name it with `column`"):
        tag_dataset(distcat.load(toy_run), posts.rename_column("text", "body"))


def test_every_kind_of_dataset_is_tagged(posts, toy_run):
    tagger, shuffled = distcat.load(toy_run), posts.shuffle(0)
    tagged = tag_dataset(tagger, datasets.DatasetDict(train=shuffled), num_proc=2, batch_size=7)["train"]
    assert tagged["categories"] == tagger.tag_sentences(map(str.split, shuffled["text"]))
    assert tagged.features["label"] == posts.features["label"]
    assert list(tag_dataset(tagger, shuffled.to_iterable_dataset())) == list(tagged)


def test_the_cache_serves_another_process_until_the_model_changes(posts, run, tmp_path):
    first = tag_dataset(tagger := distcat.load(run), posts, num_proc=2)
    printed = subprocess.check_output([sys.executable, "-c", FRESH, run, tmp_path / "posts"], text=True)
    assert printed.strip() == str(first.cache_files)

    def by_hand():
        return posts.map(lambda row: {"name": tagger.names.get(0, "")})["name"][0]

    assert by_hand() == ""
    distcat.Lexicon(run).name(0, "zero")
    assert by_hand() == "zero"
    assert "category_names" in tag_dataset(tagger, posts, num_proc=2).column_names
    other = distcat.induce(toy_sentences(60), classes=3, config="fast")
    assert max(map(max, tag_dataset(other, posts)["categories"])) == 2
