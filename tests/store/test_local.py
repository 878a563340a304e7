import os
import time

import pytest

from distcat import UserError
from distcat.store.location import Location


@pytest.mark.parametrize("url", ["file:/data/run", "file:///data/run", "file://localhost/data/run", "FILE:/data/run"])
def test_a_file_url_is_a_local_path(url):
    assert Location.of(url) == Location("/data/run")


@pytest.mark.parametrize("path", ["dbfs:/x", "dbfs://x", "s3:/key:hush@bucket/x", "hdfs:/x"])
def test_a_scheme_is_never_taken_for_a_folder(path):
    with pytest.raises(UserError, match=f"starts with {path.partition(':')[0]}:/; give") as error:
        Location.of(path)
    assert "hush" not in str(error.value)


@pytest.mark.parametrize("name", ["./dbfs:/x", "file:x", "at 10:/x"])
def test_a_colon_in_a_local_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Location.of(name).url == str(tmp_path / name)


def test_an_edit_that_keeps_size_and_time_changes_the_stamp(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    before, times = Location.of(path).stat(), path.stat()
    time.sleep(0.02)  # the file system's clock is coarse
    path.write_text("new")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert Location.of(path).stat().stamp != before.stamp
    assert Location.of(tmp_path).files() == [Location.of(path).stat()]
