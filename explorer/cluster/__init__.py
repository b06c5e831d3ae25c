"""All that knows of Dask."""
