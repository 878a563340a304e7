"""SQL over a version's tables. DuckDB sees them through Arrow, and can reach neither files nor the network."""

import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from distcat.categories.answers.overlay import overlay_of
from distcat.categories.answers.tables import write_lexicon
from distcat.categories.lexicon.descriptions import category_table
from distcat.categories.stored import TRANSITIONS
from distcat.errors import UserError
from distcat.store.location import Location
from distcat.store.run import LEXICON, Version
from distcat.store.tables import open_table, read_table

_SWITCHED_OFF = ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access")


def run_query(version: Version, query: str) -> pa.Table:
    with Location.scratch() as scratch, duckdb.connect(config={"temp_directory": f"{scratch}.spill"}) as database:
        lexicon, overlay = version.file(LEXICON), overlay_of(version) if version.manifest.kind == "categories" else None
        if overlay and (overlay.grouping.regroups or not overlay.is_published):
            write_lexicon(overlay, lexicon := Location.of(scratch), is_for_a_version=False)
        database.register("lexicon", _scannable(lexicon, scratch))
        if overlay:
            database.register("categories", category_table(version))
            database.register("transitions", read_table(version.file(TRANSITIONS)))
        for setting in _SWITCHED_OFF:
            database.execute(f"SET {setting} = false")
        database.execute("SET enable_progress_bar = false; SET lock_configuration = true")
        try:
            if (result := database.sql(query)) is None:
                raise UserError("the query gives no table; the lexicon can be read, not changed")
            return pa.table(result.select("*"))  # selecting gives columns of the same name distinct ones
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise UserError(" ".join(str(error).split("\n\n")[0].split())) from None


def _scannable(lexicon: Location, scratch: Path) -> ds.Dataset:
    """A table that is read as the query needs it, from a copy on this machine if it lies elsewhere."""
    with open_table(lexicon) as file:
        schema = file.schema_arrow
    if not lexicon.is_local:
        with lexicon.open() as source, scratch.open("wb") as copy:
            shutil.copyfileobj(source, copy, 8 << 20)
    path = lexicon.url if lexicon.is_local else scratch
    return ds.dataset(path, schema, ds.ParquetFileFormat(page_checksum_verification=True))
