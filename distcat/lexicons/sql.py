"""SQL over a version's tables. DuckDB sees them through Arrow, and can reach neither files nor the network."""

import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from distcat.errors import UserError
from distcat.io.streams import text_array
from distcat.registry import module_of
from distcat.store.location import Location
from distcat.store.run import LEXICON, Version
from distcat.store.tables import open_table

_SWITCHED_OFF = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access")


def run_query(version: Version, query: str) -> pa.Table:
    query = text_array([query])[0].as_py()
    with Location.scratch() as scratch, duckdb.connect(config={"temp_directory": f"{scratch}.spill"}) as database:
        own = getattr(module_of(version.manifest.kind, "queries"), "tables", None)
        tables = {"lexicon": version.file(LEXICON)} | (own(version, Location.of(scratch)) if own else {})
        for name, table in tables.items():
            database.register(name, _scannable(table, scratch) if name == "lexicon" else table)
        for setting in _SWITCHED_OFF:
            database.execute(f"SET {setting} = false")
        database.execute("SET enable_progress_bar = false; SET lock_configuration = true")
        try:
            if (result := database.sql(query)) is None:
                raise UserError("the query gives no table; the lexicon can be read, not changed")
            return pa.table(result.select("*"))  # selecting gives columns of the same name distinct ones
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            reason = " ".join(str(error).split("\n\n")[0].split())
            if reason.startswith("Catalog Error: Table with name"):  # DuckDB would suggest one of its own
                reason = f"{reason.partition(' Did you mean')[0]} This model's tables are: {', '.join(tables)}."
            raise UserError(reason) from None


def _scannable(lexicon: Location, scratch: Path) -> ds.Dataset:
    """A table that is read as the query needs it, from a copy on this machine if it lies elsewhere."""
    with open_table(lexicon) as file:
        schema = file.schema_arrow
    if not lexicon.is_local:
        with lexicon.open() as source, scratch.open("wb") as copy:
            shutil.copyfileobj(source, copy, 8 << 20)
    path = lexicon.url if lexicon.is_local else scratch
    return ds.dataset(path, schema, ds.ParquetFileFormat(page_checksum_verification=True))
