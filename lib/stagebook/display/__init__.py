"""How results look: words, tables and figures. Only `figures` loads matplotlib."""
