"""Reading a record's file. Whatever is wrong with it, what can be read is served."""

import re

from afore.base.text import clip, decode_saved, storable
from afore.base.values import replace
from afore.records.fields import read_fields
from afore.records.header import read_header
from afore.records.model import Flaw, ParsedRecord
from afore.records.outline import find_headings, split_sections, title_among
from afore.records.summary import find_summary

SIZE_LIMIT = 2_000_000
"""Bytes of a file that are read. A caller need not pass more than one byte over this."""
TITLE_LIMIT = 300
SUMMARY_LIMIT = 1200
_FLAW_LIMIT = 20


def parse_record(record_id: str, data: bytes) -> ParsedRecord:
    """All that a file holds. Never raises: each problem is a flaw, with its line in the file."""
    record_id = storable(record_id)
    text = storable(decode_saved(data[:SIZE_LIMIT]).text)
    header = read_header(text)
    record, flaws = read_fields(record_id, text, header)
    body = text[header.body_start :]
    headings = find_headings(body)
    title, summary = title_among(headings), find_summary(body, headings)
    record = replace(
        record,
        title=clip(title.text if title else record.title or record_id, TITLE_LIMIT),
        summary=clip(
            body[summary.start : summary.end] if summary else record.summary, SUMMARY_LIMIT
        ),
    )
    flaws += filter(None, [header.flaw, _conflict(text, header.body_start), _excess(data, text)])
    worst = sorted(flaws, key=lambda flaw: not flaw.fatal)[:_FLAW_LIMIT]
    sections = split_sections(body, headings, text.count("\n", 0, header.body_start) + 1)
    return ParsedRecord(record, body, sections, tuple(sorted(worst, key=lambda flaw: flaw.line)))


def _conflict(text: str, body_start: int) -> Flaw | None:
    marker = re.search(r"(?m)^<{7}(?: |$)", text) if "<<<<<<<" in text else None
    if not marker or text.find("\n>>>>>>>", marker.end()) < 0:
        return None
    line = text.count("\n", 0, marker.start()) + 1
    return Flaw(line, "A merge conflict is marked here.", fatal=marker.start() < body_start)


def _excess(data: bytes, text: str) -> Flaw | None:
    if len(data) <= SIZE_LIMIT:
        return None
    message = f"The file is over the limit of {SIZE_LIMIT:,} bytes; the rest is not read."
    return Flaw(text.count("\n") + 1, message, fatal=True)
