"""Edits to other programs' settings that change nothing but afore's own part."""
