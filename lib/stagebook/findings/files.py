"""The kinds of finding about stacked files and sheets."""

from stagebook.findings.code import Code
from stagebook.language import N_

CODES = {
    "files_overlap": Code(
        N_("Files share rows"),
        "warning",
        "Two stacked files share 5 rows or more, and 10 times what the repeats within files would explain. In a table "
        "without a date, those rows must also stand together at a file's start or end.",
        "Those rows count twice. If one file corrects the other, both versions of each corrected row are studied.",
        N_("Move the older export out, or cut the files so that each row is in one. `stagebook inspect` names them."),
        N_("no files that share rows"),
    ),
    "files_differ_in_scale": Code(
        N_("Files differ in scale"),
        "warning",
        "A column is 100, 1,000, 10,000 or a million times as large in some stacked files, and otherwise alike.",
        "Percentages may stand beside fractions, or cents beside dollars. Every figure of that column is then wrong.",
        N_("If the files use different units, convert them to one. `stagebook inspect` names them."),
        N_("no column whose scale differs between files"),
    ),
    "unread_sheets": Code(
        N_("Sheets were not read"),
        "warning",
        "No sheet is named, and a workbook has further sheets with the columns of the one that was read.",
        "If there is a sheet for each month or region, the study describes only the first.",
        N_('Set data.sheet to "*" to stack the sheets, or to the name of one. `stagebook inspect` names them.'),
        N_("no unread sheet with the same columns"),
    ),
}
