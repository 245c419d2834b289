"""Splitting an instruction file into its rules, and telling those from description."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from afore.base.strings import clip
from afore.base.values import frozen
from afore.records.drafts import LONGEST_TITLE
from afore.records.parsing import find_headings
from afore.text.sentences import NEGATIONS, sentence_spans
from afore.text.words import STOP_WORDS, terms

_VERBS = """
    add adhere aim allow annotate apply ask assert assume attach be begin break bump call catch
    change check choose cite clean close co-locate colocate commit confirm consider consult convert
    coordinate copy cover create declare define delete derive describe document drop edit emit
    employ enable end ensure explain export expose extend extract favor favour fetch fix flag focus
    follow format generate give group guard handle identify ignore implement import include inspect
    install keep lead leave let limit load look maintain make mark match mention minimise minimize
    mirror mock move name omit open order organise organize pass pin place prefer prefix preserve
    prioritise prioritize propose provide put raise read refer regenerate register reject rely
    remember remove rename replace report rerun resolve respect return reuse review run scope see
    send separate set skip sort specify split start stay stick suggest stop store strive surface
    target tell test think throw treat try update use validate verify wait wrap write
""".split()  # noqa: SIM905 - a list of quoted words would be four times as long
# "Test files are…" and "Import order is…" begin with a noun.
_AS_NOUN = r"(?:(?!(?:the|an?|that|what|it|they|you|if) )[\w`./-]+ ){0,2}(?:is|are|lives?|has)\b"
# Any other verb shows by its ending, or by its object: "Sanitize input", "Round all totals".
_OTHER_VERB = re.compile(
    r"([A-Z][a-z]+)(?<!s)(?<!ed)(?<!ing)(?<!ly)"
    r"(?:(?<=[a-z]{3}(?:ize|ify))| (?:the|an?|all|every|each|any|your)) "
)
_ORDER = re.compile(
    r"(?i)(?:(?:please|then|also|only|first|just|instead,?|\w+ly) )?"
    rf"(?:{'|'.join(_VERBS)})(?:/\w+)? (?![-\u2013\u2014(=]|of\b|{_AS_NOUN})\S"
)
_NO_VERBS = STOP_WORDS.union(
    ("after", "before", "only", "today", "unless", "without", "within", "inside", "under", "over"),
    ("since", "until", "given", "note", "like", "unlike", "through", "almost", "currently", "even"),
)
_BINDING = re.compile(
    r"(?i)\b(?:must|should(?:n['\u2019]t)?|shall|make sure|(?:is|are) (?:required|mandatory"
    r"|forbidden|banned|prohibited|preferred|not (?:allowed|permitted|acceptable))"
    r"|(?:you|we) (?:need to|have to|always|never|prefer|use|avoid|do not|don['\u2019]t))\b"
    r"|(?:^|[,;:(\u2013\u2014]\s*|\s-\s|(?:\bso|^but|,\sbut|\bplease)\s)"
    r"(?:never|always(?! (?!embed)\w+(?:[^e]ed|[^asu]s)\b)"
    r"|do not|don['\u2019]t|avoid|prefer)\b(?!-)"
    r"|^no\s(?!need|longer|[\w -]+ (?:needed|required|necessary)\W*$)"
    r"|(?-i:\b(?:NEVER|ALWAYS)\b|^\W*(?:IMPORTANT|CRITICAL)\b|\b(?:IMPORTANT|CRITICAL):)"
)
# What a thing does or is good for, with the thing left out or put before it as a label.
_DOES = (
    r"(?:prevents|ensures|keeps|avoids|enables|allows|reduces|improves|makes|provides|helps"
    r"|evaluates|verifies|detects|scans|identifies|catches|handles|contains|defines|generates"
    r"|creates|removes|validates|manages|implements|exposes|wraps|shows)\b"
)
_REASON = re.compile(rf"(?i)(?:(?:this|that|it)(?: \w+)? )?{_DOES}")
_DESCRIPTION = re.compile(rf"(?i)[^:.]{{1,60}}(?:\([^()]*\))?(?::|\s[-\u2013\u2014])\s+{_DOES}")
_RATING = re.compile(r"[A-Z][a-z]+: (?:LOW|MEDIUM|HIGH|CRITICAL)[A-Z-]*(?: \(.*\))?$")
_CONDITION = re.compile(
    r"(?i)(?:when(?:ever)?|if|before|after|for|while|unless|once|in|on|to|where|during)\b"
)
_REFERS_BACK = re.compile(
    r"(?i)(?:(?:this|that|these|those|it|they|instead|therefore|otherwise|then|however|so|but"
    r"|as such|in (?:this|that) case|in other words|for example|e\.g|why|reason|rationale"
    r"|examples?|good|bad|correct|incorrect|wrong|right|exceptions?)\b|[\u2705\u274c])"
)
_POINTER = re.compile(r"(?i)(?:see|refer to|read more|this (?:file|document|guide|section) \w+s)\b")
_RULES_HEADING = re.compile(
    r"(?i)\b(?:rules?|conventions?|guidelines?|standards?|style|principles?|practices|polic(?:y|ies)"
    r"|requirements|constraints|invariants|gotchas|pitfalls|guardrails|boundaries|preferences"
    r"|anti-?patterns|verification|do|always)\b"
)
_BANNING = re.compile(
    r"(?i)^\W*(?:(?:things|what|patterns|mistakes) (?:to avoid|not to do)|never(?: do)?|avoid"
    r"|do not|don['\u2019]?ts?|forbidden|prohibited|banned|not allowed|ask first)\b"
)
_STEPS = re.compile(r"(?i)\b(?:steps?|workflow|process|checklist|playbook|how to|order)\b")
_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
# An entry of a map or of a list of commands: a name and what it is, in either order.
_ENTRY = re.compile(
    r"[*_\[]*`[^`]+`[^\s:]*(?:\s*(?:,|/|and|or)\s*`[^`]+`)*\s*(?::|[-\u2013\u2014\u2192]+>?\s)"
    r"|[^`:.]{1,60}:[*_]*\s+`[^`]+`(?:\s*(?:,|/|and|or)\s*`[^`]+`)*\s*(?:\(.*\))?\.?$|`[^`]+`$"
)
_OWN_BLOCK = re.compile(r"(?ms)^[ \t]*<!-- (afore(?::rules)?):begin -->.*?^[ \t]*<!-- \1:end -->")
_CODE = re.compile(r"`+[^`]+`+")
_CLAUSE_END = re.compile(
    r"\s[\u2013\u2014-]\s|;\s|(?<=.{90}):\s|,?\s(?:because|so that|since)\s|, so\s"
)
_PRONOUN = re.compile(r"(?i)\b(?:it|them|this|these|those|that|one|here)\b")
_GENERAL = re.compile(
    r"(?i)\b(?:general|important|critical|key|core|required|mandatory|essential|basic|common|other"
    r"|best|notes?|tips?|instructions?|guid\w+|overview|project|repo\w*|package|specific|code"
    r"|coding|develop\w*|contribut\w+|work\w*|start|here|patterns?|contract|misc\w*|learnings|stop|agents?)\b"
)
_FEWEST_WORDS = 3
_TERSE = 8
_LONGEST_LABEL = 45
_SHORTEST_CLAUSE = 30


@frozen
class Rule:
    """One rule, with all the text that belongs to it."""

    title: str
    text: str
    """As the file has it, less the mark of a list item."""
    headings: tuple[str, ...]
    """Those above it, outermost first."""
    lead: str
    """The line that introduces its list, if one does."""
    line: int
    topics: tuple[str, ...] = ()
    """The headings that say what it is about, as "Conventions" and the file's title do not."""


@frozen
class Passage:
    """Text that describes, and asks for nothing."""

    heading: str
    line: int
    lines: int


@frozen
class Guidance:
    """A file, taken apart."""

    rules: tuple[Rule, ...]
    left: tuple[Passage, ...]


@dataclass
class _Block:
    """A paragraph, list, list item, table, quotation or piece of code."""

    type: str
    start: int
    end: int
    text: str
    items: list["_Block"] = field(default_factory=list)

    @property
    def prose(self) -> str:
        """On one line, without code blocks and marks of emphasis."""
        if self.type in ("fence", "code_block"):
            return ""
        text = re.sub(r"(?s)(```|~~~).*?(?:\1|\Z)|<!--.*?-->", "\n\n", self.text)
        text = re.sub(r"(?m)^[ \t]*>[ \t]?(?:\[!\w+\])?", "", text)
        text = re.sub(r"(?m)^[ \t]*\|[-:| \t]+$", "", text)
        breaks = rf"(?m)({_CODE.pattern})|^{_MARKER.pattern}|[ \t]*\|(?=\s|$)"
        text = re.sub(breaks, lambda found: found[1] or "\n\n", text)
        paragraphs = map(_plain, re.split(r"\n\s*\n", text))
        return "\n\n".join(each for each in paragraphs if each and not _RATING.match(each))


@dataclass
class _Unit:
    """Blocks that have to be read together."""

    blocks: list[_Block]
    is_rule: bool
    lead: str = ""
    title: str = ""


def split_rules(text: str) -> Guidance:
    """The rules of a Markdown text, and what else it has. afore's own block is neither."""
    text = _OWN_BLOCK.sub(lambda own: "\n" * own[0].count("\n"), text)
    lines = text.split("\n")
    is_english = _is_english(text)
    rules, left = [], []
    sections = [section for section in _sections(text, lines) if section[1]]
    opening = next(iter(find_headings(text)), None)
    file_title = _heading(opening.text) if opening and opening.level == 1 else None
    for headings, blocks in sections:
        topics = tuple(filter(None, (topic_in(h) for h in headings if h != file_title)))
        units = _units(headings, blocks, lists_rules=not is_english or len(sections) == 1)
        for unit in (each for each in units if each.is_rule):
            first, last = unit.blocks[0], unit.blocks[-1]
            whole = "\n".join([first.text, *lines[first.end : last.end]]).strip("\n").rstrip()
            title = unit.title or _title(unit, headings, topics)
            rules.append(Rule(title, whole, headings, unit.lead, first.start + 1, topics))
        if rest := [block for unit in units if not unit.is_rule for block in unit.blocks]:
            size = sum(bool(line.strip()) for block in rest for line in block.text.split("\n"))
            left.append(Passage(headings[-1] if headings else "", rest[0].start + 1, size))
    return Guidance(tuple(rules), tuple(left))


def _sections(text: str, lines: list[str]) -> Iterator[tuple[tuple[str, ...], list[_Block]]]:
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    # Tags such as <rules> only frame Markdown, which as HTML would be one opaque block.
    framed = re.sub(r"(?m)^</?[A-Za-z][\w-]*(?: [^<>\n]*)?>[ \t]*$", "", text)
    above: dict[int, str] = {}
    blocks: list[_Block] = []
    for node in SyntaxTreeNode(parser.parse(framed)).children:
        block = _block(node, lines)
        if node.type == "heading":
            yield tuple(above.values()), blocks
            level, blocks = int(node.tag[1]), []
            above = {k: v for k, v in above.items() if k < level}
            above[level] = _heading(node.children[0].content)
        elif node.type != "hr" and not re.fullmatch(
            r"(?s)\s*<!--.*-->\s*|(?:@\S+\s*)+", block.text
        ):
            previous = blocks[-1] if blocks else None
            if previous and block.items and previous.type == block.type:
                previous.items += block.items  # A comment between items had cut the list.
                previous.end, previous.text = (
                    block.end,
                    "\n".join(lines[previous.start : block.end]),
                )
            else:
                blocks.append(block)
    yield tuple(above.values()), blocks


def _heading(written: str) -> str:
    return re.sub(r"^\d+(?:\.\d+)*[.)]?\s+", "", _plain(written)).rstrip(":")


def _block(node: SyntaxTreeNode, lines: list[str]) -> _Block:
    start, end = node.map or (0, 0)
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    text = "\n".join(lines[start:end])
    if node.type == "list_item" and (marker := _MARKER.match(text)):
        first, newline, rest = text[marker.end() :].partition("\n")
        text = first + newline + dedent(rest)
    items = [_block(item, lines) for item in node.children] if node.type.endswith("_list") else []
    return _Block(node.type, start, end, text, items)


def _units(headings: tuple[str, ...], blocks: list[_Block], *, lists_rules: bool) -> list[_Unit]:
    """With `lists_rules`, an item of a list is a rule unless it only names a file or command."""
    heading = headings[-1] if headings else ""
    units: list[_Unit] = []
    for block in blocks:
        last = units[-1] if units and units[-1].blocks[-1].type != "list_item" else None
        if block.items:
            _add_list(units, block, heading, lists_rules=lists_rules)
        elif units and _belongs(block, units[-1]) and (last or not _is_new_after_a_list(block)):
            units[-1].blocks.append(block)
            units[-1].is_rule |= _is_rule(block)
        else:
            is_code = block.type in ("fence", "code_block")
            is_example = is_code and bool(_RULES_HEADING.search(heading))
            units.append(_Unit([block], is_example or _is_rule(block)))
    own_rules = (unit for unit in units if unit.is_rule and any(map(_is_rule, unit.blocks)))
    if blocks and _states_a_rule(heading) and len(list(own_rules)) <= _FEWEST_WORDS:
        whole = [_Block("section", blocks[0].start, blocks[0].start, ""), blocks[-1]]
        return [_Unit(whole, is_rule=True, title=_shortened(heading))]
    return units


def _is_rule(block: _Block) -> bool:
    if block.type != "table":
        return _asks(block.prose)
    # A table's cells begin with verbs that ask for nothing: "Add a command | src/cli".
    head, _, *rows = (_Block("row", 0, 0, row).prose for row in block.text.split("\n"))
    return bool(rows) and (_binds(head) or sum(map(_binds, rows)) * 3 >= len(rows))


def _belongs(block: _Block, unit: _Unit) -> bool:
    """Whether a block goes on with what came before it: an example, a reason, an exception."""
    if block.type not in ("paragraph", "blockquote") or _is_lead(unit.blocks[-1]):
        return True
    if _REFERS_BACK.match(block.prose):
        return True
    return unit.is_rule and not _asks(block.prose) and not _is_lead(block)


def _is_new_after_a_list(block: _Block) -> bool:
    return block.type == "paragraph" and not re.match(r"(?i)(?:for )?example\b", block.prose)


def _is_lead(block: _Block) -> bool:
    is_label = bool(re.fullmatch(r"\W*\*\*[^*.\n]+\*\*", block.text))
    return block.type == "paragraph" and (block.prose.endswith(":") or is_label)


def _add_list(units: list[_Unit], block: _Block, heading: str, *, lists_rules: bool) -> None:
    before = units[-1] if units and _is_lead(units[-1].blocks[-1]) else None
    lead = before.blocks[-1].prose if before else ""
    if before and re.search(rf"\b{_DOES}:$", lead):
        before.blocks.append(block)  # "The script ensures:"
        return
    block.items = _with_reasons(block.items)
    context = lead or heading
    is_label = not lead or len(lead) <= _LONGEST_LABEL
    is_of_rules = is_label and bool(_RULES_HEADING.search(context) or _BANNING.match(context))
    entries = [bool(_ENTRY.match(_plain(item.text.split("\n- ")[0]))) for item in block.items]
    is_reference = sum(entries) * 2 > len(entries) and not is_of_rules
    asking = [
        _binds(item.prose)
        if is_reference or (is_entry and not is_of_rules)
        else is_of_rules or _asks(item.prose) or lists_rules
        for item, is_entry in zip(block.items, entries, strict=True)
    ]
    is_of_rules |= bool(re.match(r"(?i)(?:when(?! to)|before|after)\b", context)) and is_label
    if before and _BANNING.match(lead):
        is_of_rules = False  # "Do not edit these:" is one rule.
    is_steps = block.type == "ordered_list" and (not is_of_rules or bool(_STEPS.search(context)))
    are_fragments = all(len(item.prose.split()) < _FEWEST_WORDS for item in block.items)
    stand_alone = sum(_asks(item.prose) for item in block.items) * 2 > len(asking) or is_of_rules
    # After "Cover these cases:", a few words each mean little by themselves.
    are_terse = len(block.prose.split()) < _TERSE * len(asking) and not _binds(block.prose)
    stand_alone &= not (are_terse and not _RULES_HEADING.search(lead))
    is_introduced = before and (len(before.blocks) > 1 or len(_sentences(lead)) > 1)
    if is_steps or are_fragments or (before and not stand_alone):
        is_rule = sum(asking) * 2 >= len(asking) or _binds(block.prose)
        if before:
            before.blocks.append(block)
            before.is_rule |= is_rule and not _only_points(lead)
        else:
            units.append(_Unit([block], is_rule))
        return
    if before and not is_introduced:
        units.pop()  # Each rule of the list keeps it.
    lead = _sentences(lead)[-1] if lead else ""
    # Among rules, a bare statement is one too: "Tests live beside the code".
    is_mostly = sum(asking) * 3 >= len(asking) * 2
    for item, asks, is_entry in zip(block.items, asking, entries, strict=True):
        is_rule = (asks or (is_mostly and not is_entry)) and not _only_points(item.prose)
        units.append(_Unit([item], is_rule and not _only_describes(item.prose), lead))


def _with_reasons(items: list[_Block]) -> list[_Block]:
    """An item such as "Prevents a leak" is part of the one before it."""
    joined: list[_Block] = []
    for item in items:
        if joined and _REASON.match(item.prose) and not _asks(item.prose):
            last = joined[-1]
            joined[-1] = _Block(last.type, last.start, item.end, f"{last.text}\n- {item.text}")
        else:
            joined.append(item)
    return joined


def _only_describes(prose: str) -> bool:
    opening = prose.split("\n\n", maxsplit=1)[0]
    says_what = _REASON.match(opening) or _DESCRIPTION.match(opening)
    return bool(says_what) and not (_asks(opening) or _binds(prose))


def _asks(prose: str) -> bool:
    return any(map(_directs, _sentences(prose))) and not _only_points(prose)


def _binds(prose: str) -> bool:
    return any(_BINDING.search(_CODE.sub("`_`", each)) for each in _sentences(prose))


def _only_points(prose: str) -> bool:
    """True for "See docs/x.md", and for what a file says of itself."""
    return all(_POINTER.match(each) and not _binds(each) for each in _sentences(prose))


def _directs(sentence: str) -> bool:
    """Whether a sentence tells its reader what to do."""
    sentence = re.sub(r"^[^\w`]+", "", _CODE.sub("`_`", sentence))
    verb = _OTHER_VERB.match(sentence)
    if verb and not (verb[1].lower() in _NO_VERBS or _POINTER.match(sentence)):
        return True
    if _BINDING.search(sentence):
        return True
    breaks = r"[:;]\s+|\s[-\u2013\u2014]+\s" + (r"|,\s+" if _CONDITION.match(sentence) else "")
    clauses = re.split(breaks, sentence)
    if len(clauses) > 1 and re.match(r"[\w -]{1,30}:", sentence):
        clauses = clauses[1:]  # "Test runner: vitest" begins with a label.
    return any(_ORDER.match(clause) and not _POINTER.match(clause) for clause in clauses)


def _states_a_rule(heading: str) -> bool:
    words = heading.split()
    is_sentence = len(words) >= _FEWEST_WORDS and words[1].islower() and _directs(heading)
    is_ban = len(words) > 1 and _binds(heading) and not _BANNING.fullmatch(heading)
    is_ban &= not heading.lower().startswith("why ")
    return (is_sentence or is_ban) and not re.search(r"IMPORTANT|CRITICAL|(?i:don.?ts)", heading)


def _sentences(prose: str) -> list[str]:
    """A full stop in code, as in `ruff check . --fix`, ends none."""
    masked = _CODE.sub(lambda code: "`" * len(code[0]), prose)
    spans = sentence_spans(masked, only_if=r"(?<!\betc\.)(?=\s+[^a-z\s])")
    return list(filter(None, (prose[start:end].strip() for start, end in spans)))


def _title(unit: _Unit, headings: tuple[str, ...], topics: tuple[str, ...]) -> str:
    """The sentence that states the rule, after any words without which it would mislead."""
    statement = _statement(unit)
    for context in (unit.lead.rstrip(":"), *headings[-1:]):
        is_negative = re.match(rf"(?i)\W*(?:{NEGATIONS}|avoid)\b", statement)
        is_condition = re.match(r"(?i)(?:when|if|before|after|for|while)\b", context)
        if is_condition or (_BANNING.match(context) and not is_negative):
            return _labelled(clip(context, LONGEST_TITLE // 2), statement)
    label = (unit.lead.rstrip(":") if not _directs(statement) else "") or "".join(topics[-1:])
    if not statement:
        return _shortened(label or "".join(headings[-1:]) or unit.blocks[0].text)
    is_said = terms(label) & terms(statement) and not unit.blocks[0].items  # Steps need their goal.
    if not label or len(label) > _LONGEST_LABEL or is_said:
        return _shortened(statement)
    return _labelled(label, statement)


def _labelled(label: str, statement: str) -> str:
    return f"{label}: {_shortened(statement, LONGEST_TITLE - len(label) - 2)}"


def topic_in(heading: str) -> str:
    """A heading as a label. Empty if it is general, or only names the file."""
    name = re.sub(r"^[^\w`]+|\s*\(.*\)|:$", "", heading)
    rest = re.findall(r"\w+", _GENERAL.sub("", _RULES_HEADING.sub("", name)).lower())
    if STOP_WORDS.issuperset(rest) or _BANNING.match(name) or re.search(r"(?i)\.md\b", name):
        return ""
    return name.capitalize() if name.isupper() and len(name) > len("HTTP") else name


def _statement(unit: _Unit) -> str:
    first = unit.blocks[0]
    said = [sentence for block in unit.blocks for sentence in _said_in(block)]
    if first.items:
        said = [_sentences(item.prose)[0] for item in first.items if item.prose]
    if not said or first.type not in ("paragraph", "blockquote", "list_item", "html_block"):
        return "; ".join(each.rstrip(".:") for each in said)
    own = _sentences(first.prose.split("\n\n")[0]) if first.type == "list_item" else said
    is_bold = first.text.startswith("**") and len(said[0].split()) > _FEWEST_WORDS
    index = 0 if is_bold else next((n for n, each in enumerate(own) if _directs(each)), 0)
    statement = said[index]
    if index and len(together := " ".join(said[: index + 1])) <= LONGEST_TITLE - _LONGEST_LABEL:
        statement = together
    elif index and (_REFERS_BACK.match(statement) or _PRONOUN.search(statement[:_LONGEST_LABEL])):
        index, statement = 0, said[0]
    if statement.endswith(":") or len(statement.split()) < _FEWEST_WORDS:
        following = "; ".join(each.rstrip(".:") for each in said[index + 1 :])
        statement = f"{statement.rstrip('.:')}: {following}"
    return statement


def _said_in(block: _Block) -> list[str]:
    """What a title can be made of. Of a table, that is only the cells that bind."""
    if block.type == "table":
        cells = _sentences(block.prose)
        return [cell for cell in cells if _binds(cell) and len(cell.split()) >= _FEWEST_WORDS]
    return _sentences(block.prose) or _commands(block)


def _commands(block: _Block) -> list[str]:
    lines = (re.sub(r"(?:^|\s)#.*", "", line).strip() for line in block.text.split("\n")[1:-1])
    return [f"`{line}`" for line in lines if line] if block.type == "fence" else []


def _shortened(statement: str, limit: int = LONGEST_TITLE) -> str:
    """A title of it. Asides go first and then later clauses, so that what stays is whole."""
    title = statement.rstrip(" .:;")
    if len(title) > limit:
        title = re.sub(r"\s\((?:[^()`]|`[^`]*`)*\)", "", title)
    if len(title) > limit:
        ends = (end.start() for end in _CLAUSE_END.finditer(title))
        fitting = [title[:end] for end in ends if _SHORTEST_CLAUSE < end <= limit]
        title = next(
            (each for each in fitting[::-1] if _directs(each) or not _directs(title)), title
        )
    return clip(title[:1].upper() + title[1:] if _ORDER.match(title) else title, limit)


def _plain(text: str) -> str:
    """One line, without emphasis and the addresses of links. Code is left as it is."""
    marks = r"(`+[^`]+`+)|\*\*|(?<!\w)__|__(?!\w)|\[(?=[^\[\]]*\]\()|\]\([^()\s]*\)"
    return " ".join(re.sub(marks, lambda found: found[1] or "", text).split())


def _is_english(text: str) -> bool:
    """If it is not, no word tells a rule from description."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]+`", " ", text).lower()
    words = re.findall(r"[a-z]{2,}(?![^\W\d_])|[^\W\d_]{1,4}", prose)
    known = sum(word in STOP_WORDS or word in _VERBS for word in words if len(word) > 1)
    return known * 10 >= len(words)
