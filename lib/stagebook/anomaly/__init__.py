"""Odd rows: scoring them, flagging the oddest, and saying why.

This file imports nothing, so that a saved model loads only what it needs.
"""
