"""Parquet and Feather files, folders of Parquet files, and DataFrames that speak Arrow."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from explorer.errors import InputError
from explorer.formats.documents import from_frame
from explorer.formats.files import File
from explorer.formats.table import Table
from explorer.graph import limits


def read_parquet(file: File) -> Table:
    from pyarrow import parquet

    source = parquet.ParquetFile(pa.BufferReader(file.contents))
    _check_size(file.name, [source.metadata])
    flat = [field.name for field in source.schema_arrow if not pa.types.is_nested(field.type)]
    packed = parquet.read_table(pa.BufferReader(file.contents), read_dictionary=flat)
    return from_arrow(file.name, packed, "parquet")


def read_parquet_folder(folder: Path) -> Table:
    """As Spark, Dask and `recommend` write one. Subfolders such as `user=7` supply a column."""
    from pyarrow import dataset

    if (first := next(folder.rglob("*.parquet"), None)) is None:
        raise InputError(f"Cannot read {folder}: it is a folder, with no Parquet file in it.")
    keys = [part.split("=")[0] for part in first.relative_to(folder).parts[:-1] if "=" in part]
    as_text = pa.schema([(key, pa.string()) for key in keys])  # so that 007 stays 007
    source = dataset.dataset(folder, partitioning=dataset.partitioning(as_text, flavor="hive"))
    _check_size(folder.name, [part.metadata for part in source.get_fragments()])
    return from_arrow(folder.name, source.to_table(), "parquet")


def read_feather(file: File) -> Table:
    source, batches = pa.ipc.open_file(pa.BufferReader(file.contents)), []
    rows = size = 0
    for number in range(source.num_record_batches):  # its sizes are known only once unpacked
        batches.append(batch := source.get_batch(number))
        rows, size = rows + batch.num_rows, size + batch.nbytes
        limits.check(file.name, rows, unpacked=size, memory=size + 70 * rows)
    return from_arrow(file.name, pa.Table.from_batches(batches, source.schema), "feather")


def _check_size(name: str, files: list["pa.parquet.FileMetaData"]) -> None:
    rows, columns = sum(each.num_rows for each in files), files[0].num_columns
    groups = (each.row_group(group) for each in files for group in range(each.num_row_groups))
    size = sum(group.total_byte_size for group in groups)
    limits.check(name, rows, columns, size, memory=2 * size + rows * (70 + 16 * columns))


def from_arrow(name: str, packed: pa.Table, format: str) -> Table:
    while any(pa.types.is_struct(field.type) for field in packed.schema):
        packed = packed.flatten().replace_schema_metadata()
    for place, field in enumerate(packed.schema):  # polars' own kinds of text
        is_packed = pa.types.is_dictionary(field.type)
        if pa.types.is_string_view(field.type.value_type if is_packed else field.type):
            kind = pa.dictionary(pa.int32(), pa.string()) if is_packed else pa.large_string()
            packed = packed.set_column(place, field.name, packed[place].cast(kind))
    # Whole numbers beside a gap would become floats, and lose their last digits. So would lists.
    nested = [field.name for field in packed.schema if pa.types.is_nested(field.type)]
    whole = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = packed.drop_columns(nested).to_pandas(types_mapper=whole.get)
    for column in nested:
        cells = packed[column].to_pylist()
        frame[column] = pd.Series(cells, frame.index if len(frame) else None, dtype=object)
    return from_frame(name, frame, format)
