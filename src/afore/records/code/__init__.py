"""Source code in any language, read by generic rules: its tokens and its definitions."""
