"""Record files written as a person would write them, without `afore add`."""

import json

from afore.records.parsing import parse_record


def record_text(title, body="", **fields):
    """A record's Markdown. Each field is written as JSON, which YAML reads."""
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items()]
    header = f"---\n{''.join(lines)}---\n" if lines else ""
    return f"{header}# {title}\n" + (f"\n{body}\n" if body else "")


def write_record(folder, record_id, title=None, body="", **fields):
    """Put a record in the `.afore` of `folder`: a project, a collection, or the home (global)."""
    text = record_text(title or record_id, body, **fields)
    return folder.write(f".afore/records/{record_id}.md", text)


def saved_record(folder, record_id):
    """What a record's file says now."""
    data = (folder.root / f".afore/records/{record_id}.md").read_bytes()
    return parse_record(record_id, data).record


def store_files(folder):
    """The bytes of every file in the `.afore` of `folder`."""
    paths = (folder.root / ".afore").rglob("*")
    return {path: path.read_bytes() for path in paths if path.is_file()}
