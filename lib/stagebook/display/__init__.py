"""How results look: words, tables and figures. `words`, `blocks` and `theme` load no matplotlib."""
