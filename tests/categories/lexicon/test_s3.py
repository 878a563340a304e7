import pytest

from distcat import Lexicon, prune, report, rollback, versions
from distcat.store.location import Location


@pytest.mark.cluster
def test_every_command_on_s3(grown_run, bucket):
    source, target = Location.of(grown_run), Location.of(bucket)
    for file in source.files():
        (target / file.location.relative_to(source)).write(file.location.read())

    def answers(lexicon):
        asked = [lexicon.classes(), lexicon.describe(0), lexicon.lookup(["dog", "unheard"]), lexicon.similar("dog")]
        asked += [lexicon.examples("dog"), lexicon.sql("FROM lexicon LIMIT 5"), lexicon.diff()]
        return [*asked, list(lexicon.export_lines("brown"))]

    assert answers(Lexicon(bucket)) == answers(Lexicon(grown_run))
    Lexicon(bucket).name(0, "first")
    assert b"<bdi>first</bdi>" in bytes(Location(report(bucket)).read())
    assert rollback(bucket, 1) == 3
    assert prune(bucket, 1).versions == [1, 2]
    assert [row["pruned"] for row in versions(bucket)] == [True, True, False]
    assert len((target / "versions").files()) == len(Lexicon(bucket).version.manifest.files)
    assert Lexicon(bucket).examples("dodo")
