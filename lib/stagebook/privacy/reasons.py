"""Why a column is private, in words. The command line reads this, so it loads no pandas."""

from stagebook.language import N_

REASONS = {
    "declared": N_("named in columns.private"),
    "names": N_("people's names"),
    "phones": N_("phone numbers"),
    "emails": N_("e-mail addresses"),
    "addresses": N_("street addresses"),
    "accounts": N_("identity, card or account numbers"),
    "plates": N_("licence plates"),
    "devices": N_("network addresses"),
    "handles": N_("user names"),
    "secrets": N_("passwords, tokens or keys"),
    "births": N_("dates of birth"),
    "coordinates": N_("exact positions"),
    "people": N_("stands for people"),
    "linked": N_("one to one with a private column"),
    "made": N_("worked out from a private column"),
    "id": N_("identifiers"),
    "text": N_("free text"),
}
"""The code that `find_private` gives, and what the terminal and the pages say for it, through `tr`."""
PERSONAL = ("names", "phones", "emails", "accounts", "handles")
"""The reasons of the columns that name or reach a person. Unless the parameters ask, no model learns from those."""
