"""Groups of rows: finding them, telling them from one cloud, describing them, and assigning new rows.

This file imports nothing, so that a saved model loads only what it needs.
"""
