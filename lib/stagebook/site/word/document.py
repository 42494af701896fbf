"""Joins pages into one document."""

from datetime import UTC, datetime
from pathlib import Path

from stagebook.files import replacing
from stagebook.language import N_, tr
from stagebook.site.word.pictures import HAN, pictures_at, undrawable
from stagebook.site.word.plain import plain_page
from stagebook.site.word.seal import seal
from stagebook.site.word.styles import new_document
from stagebook.site.word.writer import Look, Writer

NO_CHINESE_FONT = N_(
    "The figures show boxes in place of Chinese, because no font here has it. Install Noto Sans CJK SC (on Debian and "
    "Ubuntu, the package fonts-noto-cjk), and export again."
)
NO_FONT = N_(
    "The figures show boxes in place of {characters}, because no font here has them. Install the Noto font of that "
    "script, and export again."
)
MOST_TITLE = 255
"""Characters, in a document's properties."""


def write_document(pages: str, out: Path, *, title: str, study: str, language: str) -> str:
    """What font the figures lacked, if any."""
    document = new_document(language, study)
    page = plain_page(pages)
    writer = Writer(document, pictures_at(str(image.get("src", "")) for image in page.find_all("img")))
    writer.write(page, Look())
    about = document.core_properties
    about.title, about.language = title[:MOST_TITLE], language
    about.author = about.last_modified_by = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    with replacing(out) as partial:
        document.save(str(partial))
        seal(partial, out.name, study)
    if lacking := undrawable(writer.drawn):
        return tr(NO_CHINESE_FONT) if HAN.search(lacking) else tr(NO_FONT, characters=lacking[:10])
    return ""
