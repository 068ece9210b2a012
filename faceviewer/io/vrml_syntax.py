"""Parse VRML 1.0 or 2.0 into a tree of nodes, without knowing what they mean."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from faceviewer.io.failures import BadContent, cut_short
from faceviewer.io.limits import check_count
from faceviewer.io.text import line_at

MOST_TOKENS = 1_000_000  # A run of numbers counts as one.
_DEEPEST = 100
_WORD_FIELDS = ("colorPerVertex", "value", "filename", "name")
_TOKEN = re.compile(
    rb'(?:[\s,]|#[^\r\n]*+)*+(?:(?P<number>[-+.\d])|(?P<text>"(?:[^"\\]|\\.)*+")'
    rb'|(?P<mark>[][{}])|(?P<word>[^][{}\s,#"]++)(?P<opens>(?:[\s,]|#[^\r\n]*+)*+\{)?|$)',
    re.DOTALL,
)
_NOT_FINITE = re.compile(rb"nan|inf", re.IGNORECASE)
_DECIMAL_COMMAS = re.compile(rb"(?:-?\d+,\d+(?:[eE][-+]?\d+)?\s+){2}-?\d+,\d[^]]*")
_PIXELS = re.compile(rb"(?:[\s,]*+(?:0[xX][0-9a-fA-F]++|\d++))++")


@dataclass(eq=False)
class Node:
    """A node. `children` holds every node inside it, in order, and `slots` the field of each."""

    kind: str
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    texts: dict[str, bytes] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    slots: list[str] = field(default_factory=list)
    latest_field: str = ""

    def child(self, kind: str) -> Node | None:
        return next((child for child in self.children if child.kind == kind), None)

    def adopt(self, child: Node) -> None:
        self.children.append(child)
        self.slots.append(self.latest_field)

    def number(self, key: str, default: float) -> float:
        return next(iter(self.numbers.get(key, ())), default)


def parse(text: bytes) -> Node:
    """Return a "Group" that holds the file's top nodes.

    A PROTO or EXTERNPROTO becomes a node of that kind, with the text "name".
    """
    stack, named = [Node("Group")], {}
    position, key, label, in_list = 0, "", None, False
    for _ in range(MOST_TOKENS):
        token = _TOKEN.match(text, position)
        if token is None:
            raise cut_short()
        node, kind, position = stack[-1], token.lastgroup, token.end()
        if kind is None:
            if len(stack) > 1:
                raise cut_short()
            return node
        if kind == "number" or (in_list and _NOT_FINITE.fullmatch(token["word"] or b"")):
            position = _read_values(text, token.start(kind), node, key, in_list)
        elif kind == "text":
            node.texts.setdefault(key, token[kind][1:-1])
        elif token[kind] == b"{" and node.kind == "PROTO":
            key, in_list = "", False  # Its node has been open since its name.
        elif kind == "opens" or token[kind] == b"{":
            stack.append(Node((token["word"] or b"").decode(errors="replace")))
            node.adopt(stack[-1])
            key, in_list = "", False
        elif token[kind] == b"}":
            if len(stack) == 1:
                raise BadContent(f"{line_at(text, position - 1)} closes a node that is not open")
            # A name is known only once its node is closed, so no node can contain itself.
            if "DEF" in (closed := stack.pop()).texts:
                named[closed.texts["DEF"]] = closed
            key, in_list = "", False
        elif kind == "mark":
            in_list = token[kind] == b"["
        elif key in ("PROTO", "EXTERNPROTO"):
            node.adopt(Node(key, texts={"name": token[kind]}))
            stack += node.children[-1:] if key == "PROTO" else []
            key = ""
        elif key == "USE":
            if token[kind] in named:
                node.adopt(named[token[kind]])
            elif node.kind != "Script":  # which may name a node that it is inside
                raise BadContent(f"{line_at(text, position - 1)} uses a name with no DEF before it")
            key = ""
        elif key == "DEF":
            label, key = token[kind], ""
        elif key in _WORD_FIELDS and key not in node.texts:
            node.texts[key] = token[kind]
        else:
            key = token[kind].decode(errors="replace")
            node.latest_field = node.latest_field if key in ("DEF", "USE") else key
        check_count(len(stack), "levels of nesting", _DEEPEST)
        if label is not None and stack[-1] is not node:
            stack[-1].texts["DEF"], label = label, None
    raise BadContent(f"it has more than the limit of {MOST_TOKENS:,} nodes and fields")


def _read_values(text: bytes, start: int, node: Node, key: str, in_list: bool) -> int:
    """Store the run of numbers at `start` as a field, and return its end."""
    from faceviewer.io.number_runs import leading_numbers, read_numbers  # Loads numba.

    if key == "image" and (pixels := _PIXELS.match(text, start)):
        node.texts[key] = pixels[0]
        return pixels.end()
    if key == "point" and (written := _DECIMAL_COMMAS.match(text, start)):
        node.numbers[key] = read_numbers(re.sub(rb",(?!\d)", b" ", written[0]) + b"\n")
        return written.end()
    values, end = leading_numbers(text, start, len(text) if in_list else 16, commas_separate=True)
    is_geometry = key in ("point", "coordIndex", "height")
    if is_geometry and in_list and text[end : end + 1] != b"]":
        if end == len(text):
            raise cut_short()
        raise BadContent(f"{line_at(text, end)} holds something other than numbers")
    node.numbers[key] = values
    return max(end, start + 1)
