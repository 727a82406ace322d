"""A program that lists the functions of source files: outline.py LIBRARIES FILE...

The files are a pull request's and the parsers are written in C, so it runs in the sandbox. It
therefore imports nothing of phasewatch's. It prints one JSON list, with an outline for each file.
"""

import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

ANONYMOUS = "(anonymous)"
# A tree-sitter package, and its function that gives the grammar. D has none.
GRAMMARS = {
    ".c": "c language",
    **dict.fromkeys((".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"), "cpp language"),
    **dict.fromkeys((".js", ".cjs", ".mjs"), "javascript language"),
    **dict.fromkeys((".ts", ".cts", ".mts"), "typescript language_typescript"),
    ".d": "",
    ".go": "go language",
    ".hs": "haskell language",
    ".java": "java language",
    ".ml": "ocaml language_ocaml",
    ".py": "python language",
    ".rs": "rust language",
    ".swift": "swift language",
    ".zig": "zig language",
}
# In these a local function is only part of the one around it, since it has no code of its own.
_FLAT = (".hs", ".java", ".ml")
_FUNCTIONS = {
    *("function_definition", "function_declaration", "function_item", "method_declaration"),
    *("method_definition", "constructor_declaration", "generator_function_declaration"),
    *("function_expression", "generator_function", "arrow_function", "func_literal"),
}
_OWNERS = {
    *("class_specifier", "struct_specifier", "class_definition", "class_declaration"),
    *("enum_declaration", "interface_declaration", "record_declaration", "impl_item", "trait_item"),
}
# Where a function without a name of its own is given one.
_NAMED_BY = {
    "variable_declarator": "name",
    "pair": "key",
    "assignment_expression": "left",
    "field_definition": "property",
    "public_field_definition": "name",
}
_D_OWNERS = ("class", "struct", "union", "interface", "template")
_D_STATEMENTS = {
    *("if", "else", "for", "foreach", "foreach_reverse", "while", "switch", "with", "catch"),
    *("version", "debug", "enum", "return", "case", "="),
}


class Span(NamedTuple):
    """Of a function, or of a comment if it has no name."""

    start: int
    end: int
    name: str = ""
    body_start: int = 0


_NOT_UNDERSTOOD = Span(-1, -1)


def _parsed(source: bytes, suffix: str) -> Iterator[Span]:
    from tree_sitter import Language, Parser

    package, function = GRAMMARS[suffix].split()
    grammar = getattr(import_module(f"tree_sitter_{package}"), function)()
    dot = "::" if package in ("cpp", "rust") else "."
    root = Parser(Language(grammar)).parse(source).root_node
    if root.has_error:
        yield _NOT_UNDERSTOOD
    pending = [(root, "", "")]
    while pending:
        node, owner, around = pending.pop()
        if node.type.endswith(("comment", "haddock")) or _is_docstring(node, suffix):
            yield Span(node.start_byte, node.end_byte)
            continue
        if node.type in _OWNERS:
            named = node.child_by_field_name("name") or node.child_by_field_name("type")
            owner += _text(named).partition("<")[0] + dot if named else ""
        elif _is_function(node, suffix) and not (around and suffix in _FLAT):
            # A callback is part of the function that it is written in.
            name = _name_of(node) or ("" if around not in ("", ANONYMOUS) else _label_of(node))
            if name:
                parent, body = node.parent, node.child_by_field_name("body") or node
                whole = parent if parent and parent.type == "decorated_definition" else node
                yield Span(whole.start_byte, node.end_byte, owner + name, body.start_byte)
                owner, around = "", name
        pending += [(child, owner, around) for child in node.named_children]


def _text(node: "Node | None") -> str:
    return " ".join(((node and node.text) or b"")[:200].decode(errors="replace").split())


def _is_docstring(node: "Node", suffix: str) -> bool:
    is_statement = suffix == ".py" and node.type == "expression_statement"
    return is_statement and node.children[0].type == "string"


def _is_function(node: "Node", suffix: str) -> bool:
    if suffix == ".hs":
        return node.type in ("function", "bind") and node.child_by_field_name("name") is not None
    if suffix == ".ml":
        takes = {"parameter", "fun_expression", "function_expression"}
        return node.type == "let_binding" and any(each.type in takes for each in node.children)
    return node.type in _FUNCTIONS and node.child_by_field_name("body") is not None


def _name_of(node: "Node") -> str:
    named = node.child_by_field_name("name") or node.child_by_field_name("pattern")
    if named is None and node.parent and node.parent.type in _NAMED_BY:
        named = node.parent.child_by_field_name(_NAMED_BY[node.parent.type])
    named = named or node.child_by_field_name("declarator")
    while named and named.type.endswith("declarator") and named.named_children:
        named = named.child_by_field_name("declarator") or named.named_children[-1]
    receiver = re.findall(r"(\w+)(?:\[.*\])?\)$", _text(node.child_by_field_name("receiver")))
    return ".".join([*receiver, _text(named)])


def _label_of(node: "Node") -> str:
    """Such as `define(Block)`, for the function in `define(Block, function () {...})`."""
    call = node.parent and node.parent.parent
    callee = call.child_by_field_name("function") if call else None
    if not (node.parent and callee and callee.type in ("identifier", "member_expression")):
        return ANONYMOUS
    first = node.parent.named_children[0]
    label = f"{_text(callee)}({'' if first == node else _text(first)})"
    return label if len(label) <= 80 else ANONYMOUS


def _lexed_as_d(source: bytes) -> Iterator[Span]:
    from pygments.lexers.d import DLexer
    from pygments.token import Comment, Name, String

    # The words since the last statement, without those in parentheses. Then the same for each
    # open brace, with the function or class that it starts.
    words: list[tuple[int, str, bool]] = []
    braces: list[tuple[Span | None, str, int, list[tuple[int, str, bool]]]] = []
    depth, ended = 0, None
    for at, kind, text in DLexer().get_tokens_unprocessed(source.decode("latin-1")):
        if kind in Comment:
            yield Span(at, at + len(text))
        elif kind in String or text.isspace():
            continue
        elif text == "{":
            texts = [word for _, word, _ in words]
            owner = "".join(f"{b}." for a, b in pairwise(texts) if a in _D_OWNERS)
            name = "" if owner or depth else _d_function_in(words)
            owners = "".join(each[1] for each in braces)
            function = Span(words[0][0], 0, owners + name, at) if name else None
            # A function's body may follow its contracts.
            if ended and texts[:1] in (["do"], ["body"], ["in"], ["out"]):
                function = ended
            braces.append((function, owner, depth, words))
            words, depth, ended = [], 0, None
        elif text == "}" and braces:
            ended, _, depth, outer = braces.pop()
            words = outer if depth else []
            if ended:
                yield ended._replace(end=at + 1)
        else:
            if not depth and text in (";", ":") and not any(w[1] in _D_OWNERS for w in words[-3:]):
                words, ended = [], None
            elif not depth:
                words.append((at, text, kind in Name or text == "this"))
            depth = max(0, depth + (text == "(") - (text == ")"))


def _d_function_in(words: list[tuple[int, str, bool]]) -> str:
    for (_, word, is_name), (_, following, _) in pairwise(words):
        if word in _D_STATEMENTS:
            break
        if is_name and following == "(" and not word.startswith("@"):
            return word
    return ""


def outline(source: bytes, suffix: str) -> dict[str, object]:
    """Each function's digest leaves out comments, and the functions within it."""
    spans = _parsed(source, suffix) if GRAMMARS[suffix] else _lexed_as_d(source)
    # Of two that start together, the longer one stays.
    longest = {span.start: span for span in sorted(spans)}
    has_errors = longest.pop(_NOT_UNDERSTOOD.start, None) is not None
    texts: dict[Span, list[bytes]] = {(whole := Span(0, len(source))): []}
    around, at, line, first_lines = [whole], 0, 1, {}
    for span in [*longest.values(), Span(len(source), len(source))]:
        while len(around) > 1 and around[-1].end <= span.start:
            end = max(at, around[-1].end)
            texts[around.pop()].append(source[at:end])
            line, at = line + source.count(b"\n", at, end), end
        texts[around[-1]].append(source[at : span.start].rstrip(b" \t"))
        line, at = line + source.count(b"\n", at, span.start), max(at, span.start)
        around.append(span)
        texts.setdefault(span, [])
        first_lines[span] = line
    functions = [
        {
            "name": span.name,
            "first_line": line,
            "body_line": line + source.count(b"\n", span.start, span.body_start),
            "last_line": line + source.count(b"\n", span.start, span.end),
            "digest": zlib.crc32(b"\n".join(_lines(texts[span]))),
        }
        for span, line in first_lines.items()
        if span.name
    ]
    other_lines = [*map(zlib.crc32, _lines(texts[whole]))]
    return {"functions": functions, "other_lines": other_lines, "has_errors": has_errors}


def _lines(pieces: list[bytes]) -> list[bytes]:
    return [line.rstrip() for line in b"".join(pieces).splitlines() if line.strip()]


def _outline_of(path: str) -> dict[str, object]:
    with open(path, "rb") as file:
        return outline(file.read().removeprefix(b"\xef\xbb\xbf"), os.path.splitext(path)[1])


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    json.dump([*map(_outline_of, sys.argv[2:])], sys.stdout)
