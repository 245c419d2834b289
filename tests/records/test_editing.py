import codecs
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from afore.base.errors import AforeError
from afore.records.editing import set_body, set_field, set_links, set_summary, set_title
from afore.records.model import Link, LinkType
from afore.records.parsing import parse_record

SAMPLE = """\
---
# Größe 🙂 matters
Type: decision  # agreed
topics:
  - money
  # inside the list
  - tax

# about the owner
owner: {team: billing}
note: |
  kept # as it is
relations:
  likes: [cats]
  depends_on:
    - ledger
subject:
---
# Prices are cents

Status: agreed

Floats lost a cent.

## Why

Rounding.
"""
SHAPES = [
    SAMPLE,
    "# Plain\n\nText.",
    "",
    "---\n---",
    "---\n{tags: [a], links: {related_to: b, depends_on: c}}\n---\nText.\n",
    "---\n  title: Indented\n  tags: a\n  Tags: b\n  depends_on: c\n  links: {}\n---\n",
]
KEPT = ("# Größe", "# agreed", "# inside", "# about", "owner: {team: billing}", "likes: [cats]")
texts = st.text(min_size=1).map(lambda text: text.replace("\0", "").strip()).filter(bool)
values = st.lists(texts | st.sampled_from(["no", "null", "*.sql", "a: b", "a, b"]), unique=True)


def record(data):
    return parse_record("x", data).record


@settings(max_examples=150)
@given(st.sampled_from(SHAPES), st.sampled_from(["tags", "paths", "forbid"]), values)
def test_setting_a_key_changes_only_that_field(text, key, items):
    edited = set_field(text.encode(), key, items or None)

    assert record(edited) == replace(record(text.encode()), **{key: tuple(items)})
    assert parse_record("x", edited).body == parse_record("x", text.encode()).body
    assert all(kept in edited.decode() for kept in KEPT if kept in text)


@settings(max_examples=150)
@given(st.sampled_from(SHAPES), st.sampled_from([LinkType.DEPENDS_ON, LinkType.SUPERSEDES]), values)
def test_setting_links_changes_only_that_type(text, link_type, targets):
    others = {link for link in record(text.encode()).links if link.type is not link_type}

    edited = set_links(text.encode(), link_type, targets)

    assert set(record(edited).links) == others | {Link(link_type, target) for target in targets}
    assert all(kept in edited.decode() for kept in KEPT if kept in text)


@given(st.sampled_from(SHAPES), texts | st.sampled_from(["C #", "##", "a: b"]))
def test_setting_the_title_changes_only_the_title(text, title):
    expected = replace(record(text.encode()), title=" ".join(title.split()))

    assert record(set_title(text.encode(), title)) == expected


@pytest.mark.parametrize("text", SHAPES)
@pytest.mark.parametrize("edit", [set_summary, set_body])
def test_setting_the_text_changes_no_field(text, edit):
    expected = replace(record(text.encode()), summary="A new text.")

    assert record(edit(text.encode(), "A new text.")) == expected


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("cp1252", "ignore"),
        lambda text: text.replace("\n", "\r\n", 20).replace("cent.\r", "cent.").encode(),
        lambda text: text.encode().replace(b"Rounding", b"R\xffunding"),
    ],
    ids=["plain", "bom-crlf", "utf-16", "cp1252", "mixed-ends", "stray-byte"],
)
def test_an_edit_keeps_every_other_byte(save):
    data = save(SAMPLE)

    assert set_field(data, "kind", "lesson") == save(SAMPLE.replace("decision", "lesson"))
    assert set_summary(data, "Lost a cent.") == save(SAMPLE.replace("Floats lost", "Lost"))
    assert set_field(set_field(data, "status", "retired"), "status", None) == data


def test_a_file_that_does_not_parse_is_not_edited():
    with pytest.raises(AforeError, match="Line 2"):
        set_title(b"---\npaths: [*.sql]\n---\n# Old\n", "New")


def test_an_edit_that_would_reach_another_field_is_refused():
    with pytest.raises(AforeError, match="another field"):
        set_field(b"---\ntags: &both [a]\ntasks: *both\n---\n", "tags", ["b"])


def test_a_summary_that_would_not_be_read_as_one_is_refused():
    with pytest.raises(AforeError, match="summary"):
        set_summary(SAMPLE.encode(), "Status: done")


@pytest.mark.parametrize("line", ["tags:\t[a]", "tags: [a]\t# why", "tags:\n\ufeff  - a"])
def test_front_matter_that_can_be_read_is_edited_or_refused_in_a_sentence(line):
    data = f"---\n{line}\n---\n# Title\n".encode()

    if any(flaw.fatal for flaw in parse_record("x", data).flaws):
        with pytest.raises(AforeError):
            set_field(data, "tags", ["b"])
    else:
        assert record(set_field(data, "tags", ["b"])).tags == ("b",)


@pytest.mark.parametrize(
    "edit", [lambda data: set_field(data, "tags", None), lambda data: set_title(data, "New")]
)
def test_a_nul_in_the_front_matter_stops_an_edit(edit):
    with pytest.raises(AforeError, match="Line 3"):
        edit(b"---\ntags: [a]\nnote: b\0c\n---\n# Title\n")
