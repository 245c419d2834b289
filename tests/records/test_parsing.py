import codecs
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from afore.records.model import Importance, Kind, Link, LinkType, Record, Status
from afore.records.parsing import SIZE_LIMIT, parse_record

SAMPLE = """\
---
kind: constraint
importance: critical
paths: ["src/config/**"]
evidence: [user, "file:src/config/loader.py#load"]
links: {supersedes: [config-merge]}
---
# Größe → 大小

Keys are
not merged.

## Why

Merging hid mistakes.

## Why
"""


def parsed(text):
    return parse_record("the-id", text.encode())


def with_header(header):
    return parsed(f"---\n{header}\n---\nThe text.\n")


def test_a_record_gives_its_fields_title_summary_and_sections():
    result = parsed(SAMPLE)

    assert result.record == Record(
        "the-id",
        "Größe → 大小",
        "Keys are not merged.",
        Kind.CONSTRAINT,
        importance=Importance.CRITICAL,
        paths=("src/config/**",),
        evidence=("user", "file:src/config/loader.py#load"),
        links=(Link(LinkType.SUPERSEDES, "config-merge"),),
    )
    assert [(s.anchor, s.line) for s in result.sections] == [("", 8), ("why", 13), ("why-1", 17)]
    assert result.flaws == ()


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + SAMPLE.encode(),
        SAMPLE.replace("\n", "\r\n").encode("utf-16"),
        SAMPLE.encode("utf-16-be"),
        SAMPLE.replace("\n", "\r").encode(),
    ],
    ids=["bom", "windows-utf-16", "unmarked-utf-16", "cr"],
)
def test_a_record_reads_the_same_however_it_was_saved(data):
    assert parse_record("the-id", data) == parsed(SAMPLE)


@pytest.mark.parametrize(
    ("header", "field", "value"),
    [
        ("", "title", "the-id"),
        ("title: Fix #88 first", "title", "Fix #88 first"),
        ("title: Plain # a comment", "title", "Plain"),
        ("Type: ADR", "kind", Kind.DECISION),
        ("kind: lesson\ntype: post", "kind", Kind.LESSON),
        ("STATUS: Accepted", "status", Status.ACTIVE),
        ("status: Superseded by 0005", "status", Status.RETIRED),
        ("status: proposed", "status", Status.CANDIDATE),
        ("topics: [no, 3.10, 0123]", "tags", ("no", "3.10", "0123")),
        ("tags: a, b c", "tags", ("a", "b c")),
        ("tags: null", "tags", ()),
        ("paths: src/*.{js,ts,tsx}, docs/", "paths", ("src/*.{js,ts,tsx}", "docs/")),
        ("forbid: a{1,2}, b", "forbid", ("a{1,2}, b",)),
        ("relations:\n  Depends-On: a", "links", (Link(LinkType.DEPENDS_ON, "a"),)),
        ("supersedes: [a]", "links", (Link(LinkType.SUPERSEDES, "a"),)),
        ("x: &shared [a]\ntags: *shared", "tags", ("a",)),
    ],
)
def test_known_spellings_are_understood(header, field, value):
    result = with_header(header)

    assert (getattr(result.record, field), result.flaws) == (value, ())


@pytest.mark.parametrize(
    "written",
    [
        *("2026-05-13", "2026/5/13", "20260513", "2026-05-13T23:00:00-08:00", "13 May 2026"),
        *("May 13th, 2026", "13.05.2026", "5/13/2026", "13/05/2026", "2026年5月13日"),
    ],
)
def test_dates_are_read_in_their_usual_spellings(written):
    assert with_header(f"Review-By: {written}").record.review_by == date(2026, 5, 13)


@pytest.mark.parametrize(
    ("line", "field", "value", "named"),
    [
        ("kind: saga", "kind", Kind.NOTE, "'saga'"),
        ("created: 03/04/2026", "created", None, "YYYY-MM-DD"),
        ("created: 2026-02-30", "created", None, "YYYY-MM-DD"),
        ("status: active", "status", Status.RETIRED, "also on line 2"),
        ("links: {likes: [a]}", "links", (), "likes"),
        ("subject: issue #12", "subject", "issue", "comment"),
        ("tags: [{a: b}, c]", "tags", ("c",), "nested"),
    ],
)
def test_an_unusable_value_is_the_default_and_a_flaw_with_its_line(line, field, value, named):
    result = with_header(f"status: retired\n{line}")

    (flaw,) = result.flaws
    assert (getattr(result.record, field), flaw.line, flaw.fatal) == (value, 3, False)
    assert named in flaw.message


@pytest.mark.parametrize(
    ("line", "field", "value", "named"),
    [
        ("paths: [*.sql]", "paths", ("*.sql",), "needs quotes"),
        ("paths: *.sql", "paths", ("*.sql",), "needs quotes"),
        ("title: Cache: never share it", "title", "Cache: never share it", "colon"),
        ("subject: a\x07b", "kind", Kind.LESSON, "not valid YAML"),
        ("<<<<<<< HEAD\nsubject: a\n=======\nsubject: b\n>>>>>>> b", "subject", "b", "conflict"),
        pytest.param("x: " + "[" * 20 + "]" * 20, "tags", (), "nested", id="deep"),
        pytest.param("x: " + "[" * 50_000, "tags", (), "nest", id="bottomless"),
        pytest.param("x: [&a a" + ", *a" * 40 + "]", "tags", (), "aliases", id="aliases"),
    ],
)
def test_broken_front_matter_is_fatal_and_costs_no_other_key(line, field, value, named):
    result = with_header(f"kind: lesson\n{line}\nstatus: retired")

    assert getattr(result.record, field) == value
    assert (result.record.status, result.record.summary) == (Status.RETIRED, "The text.")
    assert any(f.fatal and f.line == 3 and named in f.message for f in result.flaws), result.flaws


@pytest.mark.parametrize(
    "text",
    [
        "---\nstatus: candidate\n# Title\n\nThe text.\n",
        "---\nkind: note\nstatus:\xa0candidate\n---\nThe text.\n",
        "---\nstatus:candidate\n---\nThe text.\n",
        "---\nkind: note\n  status: candidate\n---\nThe text.\n",
        "---\nkind: [\nstatus: candidate\n---\nThe text.\n",
        "<<<<<<< HEAD\n---\nstatus: candidate\n---\nThe text.\n=======\n>>>>>>> b\n",
    ],
)
def test_a_typo_does_not_make_a_candidate_active(text):
    result = parsed(text)

    assert result.record.status is Status.CANDIDATE
    assert "The text." in result.body
    assert any(flaw.fatal for flaw in result.flaws)


@pytest.mark.parametrize(
    "noise",
    [
        "**Status:** Accepted\n**Date**: 2026-01-01\n\n",
        "- Status: accepted\n- Deciders: the platform team and the people on call\n\n",
        "Status: accepted\n",
        "Date: 2026-01-01\n\n## Status\n\nAccepted\n\n## Context\n\n",
        "[![CI](https://example.com/b.svg)](https://example.com) ![x](y.png)\n\n",
        "Table of contents\n- [One](#one)\n  - [Two](#two)\n\n",
        "<!-- a comment\n\nin two parts -->\n",
        "| a | b |\n|---|---|\n\n",
        "```sh\n# not a heading\n\nmake\n```\n",
        "An opening remark.\n\n## Summary\n\n",
    ],
)
def test_the_summary_is_never_a_metadata_block(noise):
    assert parsed(f"# Title\n\n{noise}Prices are cents.\n\nMore.").record.summary == (
        "Prices are cents."
    )


def test_a_no_break_space_after_the_hash_still_makes_a_heading():
    assert parsed("#\xa0Prices\xa0are cents\n").record.title == "Prices are cents"


def test_an_oversized_file_is_served_up_to_the_limit_and_never_written():
    result = parse_record("big", b"# Big\n\n" + b"word " * SIZE_LIMIT)

    assert (result.record.title, len(result.body)) == ("Big", SIZE_LIMIT)
    assert [flaw.fatal for flaw in result.flaws] == [True]


LINES = [
    *("", "", "text", "# One", "## Two ##", "#", "####### no", "#no", " ## In", "    # code"),
    *("```", "````", "~~~", "  ```", "``` a`b", "---", "===", "- item", "- ```", "> # quoted"),
    *("<!--", "-->", "<div>", "## C#", "-"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(LINES), max_size=8))
def test_headings_are_those_of_commonmark(lines):
    text = "\n".join(["# Title", *lines])
    tokens = MarkdownIt().parse(text)
    expected = [t.map[0] + 1 for t in tokens if t.type == "heading_open" and t.level == 0]

    assert [s.line for s in parsed(text).sections if s.anchor] == expected[1:]


PIECES = [
    *("---\n", "\n", "  ", "\t", ": ", "- ", "[", "]", "{", "}", "&a ", "*a", "? ", "|", '"', "#"),
    *("links", "title", "tags", "status", "created", "!x ", "\\ud83e", "\\0", "\0", "\r", "é", ","),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.binary(max_size=8))
def test_any_bytes_give_a_record_that_can_be_stored(pieces, tail):
    result = parse_record("x", f"---\n{''.join(pieces)}\n---\n".encode() + tail)

    texts = [result.record.title, result.body, *result.record.tags]
    assert result.record.title
    assert b"\0" not in "".join(texts + [flaw.message for flaw in result.flaws]).encode()
