"""How long an agent keeps its own transcripts, as its settings say."""

import json
import re
from pathlib import Path

from afore.base.text import decode_saved
from afore.base.values import frozen

_STRING_OR_COMMENT = r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
_STRING_OR_LAST_COMMA = r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])'


@frozen
class Retention:
    """One setting of an agent: after how long it deletes transcripts."""

    file: Path
    key: str
    """Dotted, from the top of the JSON file."""
    default: str
    unit: str = ""
    switch: str | None = None
    """The key that turns deletion off when it is false."""

    def describe(self) -> str:
        try:
            text = decode_saved(self.file.read_bytes()).text
            for pattern in (_STRING_OR_COMMENT, _STRING_OR_LAST_COMMA):
                text = re.sub(pattern, lambda match: match[1] or "", text)
            settings = json.loads(text)
        except FileNotFoundError:
            settings = {}
        except (OSError, ValueError, RecursionError):
            return f"unknown: {self.file} could not be read"
        if self.switch and _value(settings, self.switch) is False:
            return f"keeps its transcripts ({self.switch} is false)"
        value = _value(settings, self.key)
        source = f"the default of {self.key}" if value is None else f"{self.key} in {self.file}"
        age = self.default if value is None else value
        return f"deletes its transcripts after {age}{self.unit} ({source})"


def _value(settings: object, key: str) -> object:
    for name in key.split("."):
        settings = settings.get(name) if isinstance(settings, dict) else None
    return settings
