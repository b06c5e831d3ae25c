"""Refusing what a failed download leaves in place of the data: a message, or a web page."""

import re

from explorer.errors import InputError

_ERROR = re.compile(
    r"(?i)\b(error|exception|traceback|denied|forbidden|unauthori[sz]ed|not found|expired|invalid"
    r"|timed? ?out|(log|sign) ?in|too many requests|unavailable|bad gateway|git-lfs|try again)\b"
)
_COMMON_WORDS = re.compile(
    r"\b(the|and|you|your|is|are|was|we|to|for|of|not|please|this|that|have|und|die|der|sie|ist"
    r"|les|vous|est|que|por)\b"
)
_MARKUP = rb"(?i)\s*<(\?xml|!--|!doctype|(html|head|body|meta|style|div|h1|table|error)[\s>])"


def not_data(name: str, text: str) -> InputError:
    return InputError(
        f'Nothing in {name} looks like a table. It is a message, which reads: "{text[:160]}". '
        "If a download failed, export the file again. If it is data, name its --format."
    )


def refuse_prose(name: str, lines: list[str], is_table: bool) -> None:
    """Text with even columns is taken for a message only if it gives an HTTP status."""
    filled = [line.strip() for line in lines if line.strip()]
    suspects = [s for s in filled if re.match(r"[45]\d\d\b", s) or (" " in s and not is_table)]
    sentences = list(filter(_is_sentence, suspects))
    is_prose = any(re.search(r"[a-z][.!?]$|[a-z]{4}[.!?] ", line) for line in sentences)
    is_short = len(filled) < 4 or filled[0].startswith("Traceback")
    is_error = is_short and any(map(_ERROR.search, suspects))
    if is_error or (is_prose and not is_table and len(sentences) >= len(filled) / 4):
        raise not_data(name, " ".join(filled))


def _is_sentence(line: str) -> bool:
    """Titles have common words too, but between capitals."""
    words = line.split()
    in_lower_case = sum(word[0].islower() for word in words)
    return len(words) > 3 and in_lower_case >= 0.6 * len(words) and bool(_COMMON_WORDS.search(line))


def refuse_markup(name: str, text: bytes) -> None:
    if not re.match(_MARKUP, text):
        return
    kind = "XML, but not GraphML" if re.match(rb"\s*<\?xml", text) else "a web page, not data"
    words = " ".join(re.sub(rb"<[^>]*>?", b" ", text[:2000]).decode(errors="ignore").split())
    advice = f'It reads "{words[:120]}". Download the raw file.'
    if re.search(rb"(?i)<table[\s>]", text):
        advice = "It holds a table: open it in a spreadsheet, and save it as CSV or xlsx."
    raise InputError(f"{name} is {kind}. {advice}")
