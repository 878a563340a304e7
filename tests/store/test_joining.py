import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from distcat.errors import DamagedFileError
from distcat.store.joining import join_parts, patch, write_part
from distcat.store.location import Location


def rows(start, stop):
    numbers = range(start, stop)
    columns = {
        "word": pa.array([f"ш{number:05}" for number in numbers], pa.string()),
        "count": pa.array([-number << 40 for number in numbers], pa.int64()),
        "small": pa.array([number % 3 or None for number in numbers], pa.int8()),
        "shares": pa.array([[{"p": n / 8}] * (n % 3) for n in numbers], pa.list_(pa.struct({"p": pa.float32()}))),
    }
    return pa.table(columns)


def written(folder, cuts):
    parts = {Location.of(folder / str(number)): table for number, table in enumerate(map(rows, cuts, cuts[1:]))}
    return {part: write_part(part, table, 40) for part, table in parts.items()}


@pytest.mark.parametrize("cuts", [[0, 5], [0, 0, 1, 90, 90, 900, 900], [0, 0]])
def test_joined_files_read_as_one(tmp_path, cuts):
    join_parts(Location.of(file := tmp_path / "all.parquet"), written(tmp_path, cuts))
    whole = rows(0, cuts[-1])
    assert pq.read_table(file, page_checksum_verification=True) == whole
    assert pq.read_metadata(file).num_rows == len(whole)
    assert duckdb.read_parquet(str(file)).filter("word >= 'ш00089'").fetchall() == [
        tuple(row.values()) for row in whole[89:].to_pylist()
    ]


@pytest.mark.parametrize("damage", [Location.delete, lambda part: part.write(bytes(part.read()).replace(b"7", b"8"))])
def test_a_damaged_part_is_named(tmp_path, damage):
    damage(list(parts := written(tmp_path, [0, 50, 100]))[1])
    with pytest.raises(DamagedFileError, match="/1 "):
        join_parts(file := Location.of(tmp_path / "all.parquet"), parts)
    assert not file.stat()


@given(st.sets(st.integers(0, 99)), st.sets(st.integers(0, 99)), st.sampled_from([5, 5000]), st.booleans())
@example(set(), {1}, 5, True)
def test_a_patched_file_has_the_rows_of_both(tmp_path_factory, old, new, length, has_statistics):
    """Parquet keeps no statistics for a word of 5,000 letters."""

    def table(numbers):
        words = pa.array([f"{number:02}".ljust(length, "x") for number in sorted(numbers)], pa.string())
        return rows(0, 100).take(pa.array(sorted(numbers), pa.int8())).set_column(0, "word", words)

    def merge(group, more):
        decoded.append(more)
        return pa.concat_tables([group, more]).sort_by("word")

    folder, new, decoded = tmp_path_factory.mktemp("patch"), new - old, []
    pq.write_table(table(old), folder / "old", 7, write_statistics=has_statistics, write_page_checksum=True)
    assert patch(Location.of(folder / "old"), Location.of(folder / "same"), table([]), merge) == len(old)
    assert patch(Location.of(folder / "same"), Location.of(folder / "new"), table(new), merge) == len(old | new)
    assert pq.read_table(folder / "new", page_checksum_verification=True) == table(old | new)
    assert all(map(len, decoded)) or not old
