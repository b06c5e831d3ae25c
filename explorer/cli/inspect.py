"""The `inspect` command."""

from explorer.cli.data_options import DataRequest, takes_data


@takes_data
def inspect(data: DataRequest) -> None:
    """Read DATA, account for every row, and describe the graph."""
    print(data.load().graph)
