"""How results show themselves, at a prompt and in a notebook."""

from html import escape

import pandas as pd


class Shown:
    """A few lines, and a table. A dataclass that uses this needs `repr=False`."""

    def _lines(self) -> list[str]:
        raise NotImplementedError

    def _table(self) -> pd.DataFrame | None:
        """What a notebook shows under the lines."""
        return None

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        first, *rest = map(escape, self._lines())
        table = self._table()
        text = "<br>".join([f"<b>{first}</b>", *rest])
        if table is None:
            return f"<p>{text}</p>"
        cells = table.to_html(index=False, border=0, float_format="{:.4f}".format)
        return f'<p>{text}</p><div style="white-space: nowrap; overflow-x: auto">{cells}</div>'
