"""Finds elements in the text of XML, so that all else in it can stay exactly as it is."""

import re

_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)


def elements(tag: str) -> re.Pattern[str]:
    """Finds an element with any namespace prefix. Groups: prefix, attributes and content."""
    name = rf"(?P<prefix>(?:\w+:)?){tag}"
    attributes = r"""(?P<attributes>(?:\s+[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*"""
    return re.compile(rf"<{name}{attributes}(?:/>|>(?P<content>.*?)</(?P=prefix){tag}\s*>)", re.S)


def attributes_of(element: re.Match[str]) -> dict[str, str]:
    return {name: value for name, _, value in _ATTRIBUTE.findall(element["attributes"])}


def is_true(text: str | None) -> bool:
    """XML spells a truth value in two ways."""
    return text in ("1", "true")
