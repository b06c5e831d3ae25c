"""Reading files of every kind, and writing tables and graphs.

Bytes become a table (`sources`), its columns get roles (`roles`), and its rows become values with
an account (`rows`). The kinds of file differ only in the roles that `options.KINDS` declares, and
in the last step: `edges`, `items`, `links` or `id_lists`.
"""
