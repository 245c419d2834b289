"""Texts, and questions that mean the same in none of their words."""

import sqlite3
from contextlib import closing

from support.records import write_record

MONEY = "Monetary amounts are stored as integer cents, never floats"
ASK_MONEY = "currency price rounding"
PHOTOS = "Uploaded photos are shrunk to thumbnails in a background worker"
ASK_PHOTOS = "image resizing"
LOGIN = "Accounts lock after five wrong passwords"
ASK_LOGIN = "failed login attempts limit"
SAY_LOGIN = "users get blocked following repeated bad password entries"
UNRELATED = "Who won the chess olympiad?"


def write_three(folder):
    for record_id, title in (("money", MONEY), ("photos", PHOTOS), ("lockout", LOGIN)):
        write_record(folder, record_id, title)


def found(folder, *arguments, **variables):
    """The records and sessions that a search returns, best first."""
    hits = folder.json("search", *arguments, **variables)["hits"]
    return [hit["ref"].partition("@")[0] for hit in hits]


def vectors(machine):
    """Every stored row of vectors."""
    sql = "SELECT vectors FROM records UNION SELECT vectors FROM events WHERE vectors NOT NULL"
    with closing(sqlite3.connect(machine.home / ".afore/index/vectors.db")) as database:
        return {packed for (packed,) in database.execute(sql)}
