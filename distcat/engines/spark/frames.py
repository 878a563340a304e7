"""Users' DataFrames: their columns of text, and functions over their batches."""

from collections.abc import Callable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import ArrayType, DataType, StringType, StructType

Batches = Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]


def text_schema(dataframe: DataFrame) -> pa.Schema:
    """The columns, with Arrow types for text, and for lists and structs of it. Any other type is given as a number."""

    def arrow_type(kind: DataType) -> pa.DataType:
        if isinstance(kind, ArrayType):
            return pa.list_(arrow_type(kind.elementType))
        if isinstance(kind, StructType):
            return pa.struct([(field.name, arrow_type(field.dataType)) for field in kind])
        return pa.string() if isinstance(kind, StringType) else pa.int8()

    return pa.schema(arrow_type(dataframe.schema))


def select_paths(dataframe: DataFrame, paths: list[str]) -> DataFrame:
    """Some columns, from inside structs if need be. A dot may also be part of a name."""

    def routes(struct: StructType, rest: str) -> Iterator[list[str]]:
        if rest in struct.names:
            yield [rest]
        for field in struct:
            if isinstance(field.dataType, StructType) and rest.startswith(start := field.name + "."):
                yield from ([field.name, *route] for route in routes(field.dataType, rest.removeprefix(start)))

    def quoted(path: str) -> str:
        return ".".join("`" + name.replace("`", "``") + "`" for name in next(routes(dataframe.schema, path)))

    return dataframe.select(*(dataframe[quoted(path)].alias(path) for path in paths))


def _map_in_arrow(dataframe: DataFrame, function: Batches, schema: StructType) -> DataFrame:
    """Spark's own takes a dot in a column's name for a path, so the columns pass under plain names."""
    names = dataframe.columns

    def with_names(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return function(batch.rename_columns(names) for batch in batches)

    return dataframe.toDF(*(f"column{index}" for index in range(len(names)))).mapInArrow(with_names, schema)


def map_batches(dataframe: DataFrame, function: Batches, schema: pa.Schema) -> DataFrame:
    return _map_in_arrow(dataframe, function, from_arrow_schema(schema))


def add_columns(dataframe: DataFrame, function: Batches, added: pa.Schema) -> DataFrame:
    """`function` appends columns to each batch. The others keep their Spark types, which Arrow's do not all tell."""
    return _map_in_arrow(dataframe, function, StructType([*dataframe.schema, *from_arrow_schema(added)]))
