"""Takes out of a package what only formulas need."""

from bayes_xl.xlsx.markup import attributes_of, elements
from bayes_xl.xlsx.package import OTHER_FILE, Link, links_part
from bayes_xl.xlsx.workbook import Workbook

_CONTENT_TYPES = "[Content_Types].xml"
_CELLS, _LINK_LIST = elements("sheetData"), elements("externalReferences")


def without_formulas(book: Workbook) -> dict[str, bytes]:
    """The parts of a workbook whose cells are to hold values alone.

    Excel calls a file damaged if its chain of calculation lists a cell with no formula, and a
    link to the add-in would bring a warning to a reader who does not have it.
    """
    parts = dict(book.package.parts)
    links = book.package.links(book.part, "calcChain")
    if (external := book.package.links(book.part, "externalLink")) and not _uses_links(book):
        links += external
        parts[book.part] = _LINK_LIST.sub("", parts[book.part].decode()).encode()
    for link in links:
        _remove(parts, book.part, link)
    return parts


def _uses_links(book: Workbook) -> bool:
    """Whether a name, a rule or a chart refers to another file."""
    texts = (
        xml.decode(errors="ignore")
        for name, xml in book.package.parts.items()
        if name.endswith(".xml") and "sharedStrings" not in name
    )
    return any(OTHER_FILE.search(_CELLS.sub("", text)) for text in texts)


def _remove(parts: dict[str, bytes], source: str, link: Link) -> None:
    parts.pop(link.part, None)
    parts.pop(links_part(link.part), None)
    for part, tag, key, value in (
        (links_part(source), "Relationship", "Id", link.id),
        (_CONTENT_TYPES, "Override", "PartName", f"/{link.part}"),
    ):
        text = parts[part].decode()
        for element in elements(tag).finditer(text):
            if attributes_of(element).get(key) == value:
                parts[part] = text.replace(element[0], "").encode()
