"""Lists from a lexicon as a page that can be searched."""

import pyarrow as pa

from distcat.any_model import evaluate, model_of
from distcat.io.source import PathLike
from distcat.pages.rendering import page, shown
from distcat.settings import Overrides
from distcat.store.run import Version

_SEARCHABLE = 10_000  # rows of each list


def render(
    version: Version, subject: str, size: str, lists: dict[str, pa.Table], gold: PathLike | None, settings: Overrides
) -> str:
    """Each list has its commonest rows first, and what is searched for in its first column."""

    def cells(row: dict[str, str | int]) -> list[str | int]:
        return [shown(cell) if isinstance(cell, str) else cell for cell in row.values()]

    return page(
        "segmentation/report/page.html",
        ["segmentation/report/page.js"],
        title=version.run.folder.name,
        manifest=version.manifest,
        subject=subject,
        size=size,
        lists=lists,
        searchable=_SEARCHABLE,
        scores=evaluate(model_of(version), gold, settings=settings) if gold else {},
        data=[list(map(cells, table[:_SEARCHABLE].to_pylist())) for table in lists.values()],
    )
