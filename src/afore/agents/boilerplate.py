"""Tells what a user typed from what the host put in the same message."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Parted(NamedTuple):
    """A message, taken apart."""

    words: str
    blocks: list[tuple[str, str]]
    """The tag and the content of each block that the host added."""


class HostTags:
    """The tags in which one host wraps its own text. Each is a regular expression."""

    def __init__(self, tags: Iterable[str]) -> None:
        # A tag just after a quotation mark is the user writing about it.
        self._opening = re.compile(rf"<(?<![`'\"]<)({'|'.join(tags)})(?: [^<>\n]*)?>")

    def part(self, text: str) -> Parted:
        """Take out every closed block. A text without one comes back untouched."""
        words, blocks, unclosed, position = [], [], set(), 0
        for opening in self._opening.finditer(text):
            tag = opening[1]
            if opening.start() < position or tag in unclosed:
                continue
            end = text.find(f"</{tag}>", opening.end())
            if end < 0:
                unclosed.add(tag)
                continue
            words.append(text[position : opening.start()])
            blocks.append((tag, text[opening.end() : end]))
            position = end + len(f"</{tag}>")
        if not blocks:
            return Parted(text, [])
        return Parted("".join([*words, text[position:]]).strip(), blocks)
