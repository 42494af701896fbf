"""The files that are generated from the code, so that they cannot drift from it."""
# untranslated: the generated references are in English

from stagebook.cli.api_page import api_page
from stagebook.findings import codes
from stagebook.params.reference import json_schema, reference_page

FINDINGS = """\
# Findings

<!-- Generated from lib/stagebook/findings by `invoke docs`. -->

A check passes, fires, or says why it could not run. What it finds appears in its stage, on the front page and in
`summary.json`, under a code that never changes. A *serious* finding puts the whole result in doubt, a *warning*
calls for care, and a *note* is good to know.
"""


def generated_files() -> dict[str, str]:
    entries = [
        f"## `{code}`: {kind.title[0].lower()}{kind.title[1:]} ({kind.severity})\n\n"
        f"- **When:** {kind.trigger}\n- **Risk:** {kind.risk}\n- **Remedy:** {kind.remedy}\n"
        for code, kind in codes().items()
    ]
    return {
        "docs/parameters.md": reference_page(),
        "docs/api.md": api_page(),
        "docs/findings.md": "\n".join([FINDINGS, *entries]),
        "params/schema.json": json_schema(),
    }
