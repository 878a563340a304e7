"""A task that raises ends the job with one line, and leaves nothing that could be taken for a result."""

from functools import partial

import pytest

from distcat import DistcatError, Execution
from distcat.engines.execution import open_engines
from distcat.errors import StorageError
from distcat.store.location import Location


@pytest.fixture(params=["local", *(pytest.param(name, marks=pytest.mark.cluster) for name in ("spark", "ray"))])
def engines(request, corpus):
    fixture = {"spark": "spark", "ray": "ray_address"}.get(request.param)
    where = {request.param: request.getfixturevalue(fixture)} if fixture else {}
    with open_engines(Execution(**where), Location.of(corpus)) as opened:
        yield opened


def test_a_failed_split_lets_no_merge_write(engines, tmp_path):
    def split(item):
        if item == 2:
            raise StorageError("the store is away")
        return [item] * 3

    def merge(folder, partition, pieces):
        (folder / f"sum-{partition}").write_text(str(sum(pieces)))

    with pytest.raises(StorageError, match=r"^the store is away$"):
        list(engines.tables.shuffle(split, partial(merge, tmp_path), [1, 2], 3))
    assert not list(tmp_path.iterdir())


def test_an_ordinary_exception_is_named(engines):
    kind = DistcatError if engines.tables.is_remote else ZeroDivisionError
    with pytest.raises(kind, match=r"\A[^\n]*division by zero\Z"):
        list(engines.tables.map(lambda item: 1 / item, [1, 0]))
