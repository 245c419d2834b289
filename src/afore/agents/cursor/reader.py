"""Reads Cursor's two stores: the editor's databases, and the agent's transcripts."""

import os
from collections.abc import Iterator

from afore.agents.contract import Transcript
from afore.agents.cursor import DATABASE
from afore.agents.cursor.editor import read_database
from afore.agents.cursor.transcripts import read_transcript
from afore.history.events import Bookmark
from afore.history.readings import Item


def lineage(transcript: Transcript) -> None:  # noqa: ARG001 - Cursor marks no forks
    return None


def read(transcript: Transcript, start: Bookmark) -> Iterator[Item]:
    if os.path.basename(transcript.path) == DATABASE:
        return read_database(transcript.path, start)
    return read_transcript(transcript.path)
