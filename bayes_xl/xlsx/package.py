"""An xlsx file as a package: a zip file of XML parts, with relationships between them."""

import io
import posixpath
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from bayes_xl.errors import BayesError
from bayes_xl.xlsx.values import decoded

_MOST_BYTES = 1_000_000_000  # unpacked
_MOST_PACKING = 100  # The compression ratio. That of real sheets is 5 to 30.
# Excel keeps both a workbook with a password and an .xls in a "compound file", which starts so.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0")
_COMPRESSION = 1  # Of 9: more takes much longer, and saves little.
_THREADS, _LARGE = 4, 500_000  # A piece of fewer bytes is not worth a thread.
_CALCULATE_ON_LOAD = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_FORMULA = re.compile(rb"</(\w+:)?f>")
_NO_VALUE = re.compile(
    rb'<(\w+:|)c\b(?![^>]*t="str")[^>]*>\s*<\1f\b[^>]*>[^<]+</\1f>'
    rb"\s*(<\1v ?/>|<\1v></\1v>)?\s*</\1c>"
)
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*(["'])(.*?)\2""", re.DOTALL)


class Relationship(NamedTuple):
    """One part's relationship to another. `kind` is such as "worksheet" or "chart"."""

    id: str
    kind: str
    part: str


class Package:
    """The `parts` of a file, by name. Raises BayesError for a file that is no workbook."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            fault = "is a folder, not a workbook" if path.is_dir() else "does not exist"
            raise BayesError(f"{path} {fault}.")
        with path.open("rb") as file:
            if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
                raise BayesError(
                    f"{path} has a password or is an old .xls file. "
                    "Save a copy as .xlsx with no password."
                )
            with self.reading(), zipfile.ZipFile(file) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > min(_MOST_BYTES, _MOST_PACKING * max(path.stat().st_size, 10**6)):
                    raise BayesError(f"{path} unpacks to {size / 1e6:,.0f} MB, which is too large.")
                self.parts = {name: archive.read(name) for name in archive.namelist()}
        self._spellings = {name.lower(): name for name in self.parts}

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report any failure to parse within the block as a damaged file."""
        try:
            yield
        except BayesError:
            raise
        except (
            *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
            *(ElementTree.ParseError, LookupError, ValueError),
        ) as error:
            raise BayesError(
                f"{self.path} is damaged, or is not an .xlsx or .xlsm workbook. "
                "Open it in a spreadsheet program, and save a copy as .xlsx."
            ) from error

    @cached_property
    def is_uncalculated(self) -> bool:
        """Whether a script wrote its formulas, and stored no values or only dummy ones."""
        parts = self.parts.values()
        is_flagged = any(b"fullCalcOnLoad" in x and _CALCULATE_ON_LOAD.search(x) for x in parts)
        pattern = _FORMULA if is_flagged else _NO_VALUE
        sheets = (xml for xml in parts if b"sheetData>" in xml)
        return any(_FORMULA.search(xml) and pattern.search(xml) for xml in sheets)

    @cached_property
    def workbook_part(self) -> str:
        return self.related("", "officeDocument")[0].part

    @cached_property
    def sheet_parts(self) -> dict[str, str]:
        """The part of each sheet by its name, in order. A VBA module's sheet has the part ""."""
        kinds = "worksheet", "chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet"
        parts = {link.id: link.part for link in self.related(self.workbook_part, *kinds)}
        return {
            decoded(sheet.attrib["name"]): parts.get(link, "")
            for sheet in self.xml(self.workbook_part).findall("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }

    def xml(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.parts[part])

    def related(self, part: str, *kinds: str) -> list[Relationship]:
        """A part's relationships of these kinds. The part "" is the package itself."""
        links = []
        listed = relationships_part(part)
        for link in self.xml(listed) if listed in self.parts else ():
            kind = link.attrib["Type"].rpartition("/")[2]
            if kind in kinds and link.get("TargetMode") != "External":
                target = posixpath.join("/", posixpath.dirname(part), link.attrib["Target"])
                name = posixpath.normpath(target).lstrip("/").lower()
                found = self._spellings.get(name) or self._spellings.get(unquote(name), name)
                links.append(Relationship(link.attrib["Id"], kind, found))
        return links


def relationships_part(part: str) -> str:
    """The part that lists a part's relationships."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def write_zip(
    file: IO[bytes], parts: Mapping[str, Iterable[bytes]], base: bytes = b"", zip64: bool = False
) -> None:
    """Write a zip file. Its dates are fixed, so the same parts give the same bytes.

    Args:
        file: An empty file, open for writing.
        parts: The content of each part by name, in pieces, of which only a few are held at once.
        base: A zip file that Python wrote. Its other members are copied, still compressed.
        zip64: Whether a part may pass 2 GB. Excel dislikes zip64 where it is not needed.
    """
    in_base = zipfile.ZipFile(io.BytesIO(base)).infolist() if base else []
    members = [member for member in in_base if member.filename not in parts]
    for member in members:
        start, member.header_offset = member.header_offset, file.tell()
        file.write(base[start : start + len(member.FileHeader()) + member.compress_size])
    for name, pieces in parts.items():
        members.append(member := zipfile.ZipInfo(name))
        member.compress_type, member.header_offset = zipfile.ZIP_DEFLATED, file.tell()
        member.external_attr, member.CRC = 0o600 << 16, 0
        file.write(member.FileHeader(zip64))
        for piece, compressed in _compressed(pieces):
            member.CRC = zlib.crc32(piece, member.CRC)
            member.file_size += len(piece)
            member.compress_size += file.write(compressed())
        file.seek(member.header_offset)
        file.write(member.FileHeader(zip64))  # Now with its sizes.
        file.seek(0, io.SEEK_END)
    with zipfile.ZipFile(file, "w") as archive:  # It writes the directory.
        archive.filelist += members


def _compressed(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, Callable[[], bytes]]]:
    """Each piece, and a call that gives its share of one deflate stream.

    As in pigz, each is compressed on its own, so threads do large ones while the next are made.
    """
    waiting: deque[tuple[bytes, Callable[[], bytes]]] = deque()
    with ThreadPoolExecutor(_THREADS) as threads:
        for piece in pieces:
            job = partial(_deflate, piece)
            waiting.append((piece, threads.submit(job).result if len(piece) > _LARGE else job))
            if len(waiting) == _THREADS:
                yield waiting.popleft()
        yield from waiting
    yield b"", lambda: b"\x03\x00"  # An empty final block ends the stream.


def _deflate(piece: bytes) -> bytes:
    compressor = zlib.compressobj(_COMPRESSION, wbits=-zlib.MAX_WBITS)
    return compressor.compress(piece) + compressor.flush(zlib.Z_SYNC_FLUSH)


def zipped(parts: Mapping[str, bytes], base: bytes = b"") -> bytes:
    """`write_zip` in memory."""
    file = io.BytesIO()
    write_zip(file, {name: [content] for name, content in parts.items()}, base)
    return file.getvalue()


def elements(tag: str) -> re.Pattern[str]:
    """A pattern for an element, with the groups prefix, attributes and content.

    Parts are edited as text, so that all else in them stays exactly as it is.
    """
    name = rf"(?P<prefix>(?:\w+:)?){tag}"
    attributes = r"""(?P<attributes>(?:\s+[\w:]+\s*=\s*(?:"[^"]*"|'[^']*'))*)\s*"""
    return re.compile(rf"<{name}{attributes}(?:/>|>(?P<content>.*?)</(?P=prefix){tag}\s*>)", re.S)


def attributes_of(element: re.Match[str]) -> dict[str, str]:
    return {name: value for name, _, value in _ATTRIBUTE.findall(element["attributes"])}
