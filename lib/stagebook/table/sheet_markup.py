"""What a sheet's XML says and calamine does not: formulas that were never computed, and an ods file's merged cells."""

import re
from dataclasses import dataclass, field
from zipfile import ZipFile

Cell = tuple[int, int]
"""A row and a column, from 0."""
Range = tuple[Cell, Cell]

FORMULA = re.compile(rb"<c ([^<>]*)>\s*<f\b[^<>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?")
ADDRESS = re.compile(rb'\br="([A-Z]{1,3})(\d{1,7})"')
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


@dataclass
class Markup:
    uncomputed: int = 0
    """How many formulas have no saved result."""
    placeholders: list[Cell] = field(default_factory=list)
    """Those of them that hold a 0 in its place."""
    merged: list[Range] = field(default_factory=list)


def read_markup(archive: ZipFile, sheet: str) -> Markup:
    parts = archive.namelist()
    if "content.xml" in parts:
        return _ods_markup(archive, sheet)
    return _xlsx_markup(archive, sheet) if "xl/workbook.xml" in parts else Markup()


def _xlsx_markup(archive: ZipFile, sheet: str) -> Markup:
    from lxml import etree

    book = etree.fromstring(archive.read("xl/workbook.xml"))
    links = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = book.xpath("string(//*[local-name()='sheet'][@name=$name]/@*[local-name()='id'])", name=sheet)
    target = links.xpath("string(*[@Id=$link]/@Target)", link=link).lstrip("/").removeprefix("xl/")
    part = next((name for name in archive.namelist() if name.lower() == f"xl/{target}".lower()), None)
    text = archive.read(part) if part else b""
    formulas = FORMULA.findall(text) if b"</f>" in text else []
    awaits_computing = book.xpath("//@fullCalcOnLoad[. = '1' or . = 'true']")
    if awaits_computing and all(result == b"0" for _, result in formulas):  # as XlsxWriter leaves them
        addresses = (ADDRESS.search(attributes) for attributes, _ in formulas)
        return Markup(len(formulas), [_cell(*address.groups()) for address in addresses if address])
    return Markup(sum(not result and b't="str"' not in attributes for attributes, result in formulas))


def _cell(letters: bytes, row: bytes) -> Cell:
    column = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return int(row) - 1, column - 1


def _ods_markup(archive: ZipFile, sheet: str) -> Markup:
    from lxml import etree

    markup = Markup()
    if not re.search(rb"rows-spanned=|:formula=", archive.read("content.xml")):
        return markup
    top = 0
    for _, row in etree.iterparse(archive.open("content.xml"), tag=f"{TABLE}table-row"):
        if any(table.get(f"{TABLE}name") == sheet for table in row.iterancestors(f"{TABLE}table")):
            left = 0
            rows = int(row.get(f"{TABLE}number-rows-repeated", 1))
            for cell in row:
                columns = int(cell.get(f"{TABLE}number-columns-repeated", 1))
                if (height := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
                    markup.merged.append(((top, left), (top + height - 1, left)))
                if cell.get(f"{TABLE}formula") and not cell.get(VALUE_TYPE) and len(cell) == 0:
                    markup.uncomputed += rows * columns
                left += columns
            top += rows
        row.clear()
    return markup
