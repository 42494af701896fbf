"""Why a column is private, in words. The command line reads this, so it loads no pandas."""

REASONS = {
    "declared": "named in columns.private",
    "names": "people's names",
    "phones": "phone numbers",
    "emails": "e-mail addresses",
    "addresses": "street addresses",
    "accounts": "identity, card or account numbers",
    "plates": "licence plates",
    "devices": "network addresses",
    "handles": "user names",
    "secrets": "passwords, tokens or keys",
    "births": "dates of birth",
    "coordinates": "exact positions",
    "people": "stands for people",
    "linked": "one to one with a private column",
    "made": "worked out from a private column",
    "id": "identifiers",
    "text": "free text",
}
"""The code that `find_private` gives, and what the terminal and the pages say for it."""
PERSONAL = ("names", "phones", "emails", "accounts", "handles")
"""The reasons of the columns that name or reach a person. Unless the parameters ask, no model learns from those."""
