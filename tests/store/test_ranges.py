import io
import random

from distcat.store.ranges import RangedFile

CONTENT = random.Random(0).randbytes(5 << 20)


def opened(fetched):
    return RangedFile(len(CONTENT), lambda start, end: fetched.append(end - start) or CONTENT[start:end])


def test_it_reads_as_a_file_does():
    chance, file, plain = random.Random(0), opened([]), io.BytesIO(CONTENT)
    for _ in range(1000):
        if chance.random() < 0.2:
            place = chance.choice([chance.randrange(6 << 20), max(0, plain.tell() + chance.randint(-500, 500))])
            assert file.seek(place) == plain.seek(place)
        size = chance.choice([-1, 0, 1 << 20, *[chance.randrange(50_000)] * 20])
        assert file.read(size) == plain.read(size)


def test_large_or_scattered_reads_fetch_no_more_than_they_need():
    file = opened(fetched := [])
    for place, size in ((4 << 20, 100), (0, 100), (100, 2 << 20), (100 + (2 << 20), 7)):
        file.seek(place)
        file.read(size)
    assert fetched == [100, 100, 2 << 20, 7]
