"""Keeps a pull request's text from becoming markup, a mention or a terminal command."""

import re

MAX_NAME_LENGTH = 120

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Words that GitHub renders as they are. A dot may only lead to a file's ending, since
# "www.x" becomes a link; long hex runs become links to commits.
_PLAIN_WORD = r"(?!www\.|gh-\d|[0-9a-f]{7})-?[a-z0-9]+(?:[-_/.=+][a-z0-9]+)*\+{0,2}"
_PLAIN = re.compile(rf"{_PLAIN_WORD}(?:,? {_PLAIN_WORD})*", re.IGNORECASE | re.ASCII)
_MAX_PROSE_LENGTH = 600
_PROSE_PIECE = re.compile(r"`(?P<quoted>[^`]*)`|\s+|`?[^\s`]*")
_PLAIN_IN_PROSE = re.compile(
    rf"""[("']?(?:{_PLAIN_WORD}|\d[\d,]*%?)?(?:'[a-z]+)?["')]?[.,:;?]?\)?""",
    re.IGNORECASE | re.ASCII,
)


def printable(text: str) -> str:
    """One line, free of control characters and of those that reorder text."""
    text = _COLOUR_CODE.sub("", text)
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def shorten(text: str, length: int = MAX_NAME_LENGTH) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def code_span(text: str) -> str:
    """Markdown that shows `text` literally, also in a table's cell."""
    # A backslash before a pipe would undo the pipe's escape in some renderers. "<!--" could
    # pass for the marker by which the bot finds its comment.
    text = shorten(printable(text)).strip().replace("`", "'").replace("<!--", "<!- -")
    return "`" + (text.replace("\\|", "\\ |").replace("|", "\\|") or " ") + "`"


def markdown_name(text: str) -> str:
    """A name as it is where that is harmless, else as code."""
    is_plain = len(text) <= MAX_NAME_LENGTH and _PLAIN.fullmatch(text)
    return text if is_plain else code_span(text)


def code_block(text: str, language: str = "text") -> str:
    lines = [printable(line).replace("<!--", "<!- -") for line in text.splitlines()]
    body = re.sub("`{3,}", "'''", "\n".join(lines))
    return f"```{language}\n{body}\n```"


def markdown_prose(text: str) -> str:
    """A message with quotations in backticks. Any other word that is not harmless becomes code."""
    pieces = []
    for match in _PROSE_PIECE.finditer(shorten(printable(text), _MAX_PROSE_LENGTH)):
        quoted, piece = match["quoted"], match[0]
        if quoted is None and (piece.isspace() or _PLAIN_IN_PROSE.fullmatch(piece)):
            pieces.append(piece)
        else:
            # Two spans that touch would read as one with a longer fence.
            gap = " " if pieces and pieces[-1].endswith("`") else ""
            pieces.append(gap + code_span(piece if quoted is None else quoted))
    return "".join(pieces)
