"""Commands that are shown to be typed, in sh, cmd.exe or PowerShell."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """cmd.exe knows only double quotes. They do for all three, unless one would act inside them."""
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    if not re.search(r'["$`!%\n]|\\(\\|$)', word):
        return f'"{word}"'
    if os.name != "nt":
        return shlex.quote(word)
    escaped = subprocess.list2cmdline([word])
    return escaped if escaped.startswith('"') else f'"{escaped}"'
