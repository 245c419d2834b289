"""Semantic search: whether its model runs, and how much waits to be embedded."""

from collections.abc import Iterator
from contextlib import closing

from afore.actions.catalog import open_catalog
from afore.actions.health.findings import Finding, Level
from afore.actions.meaning.queueing import count_unembedded
from afore.archive.connection import read_archive
from afore.base.environment import Environment
from afore.base.errors import AforeError
from afore.base.text import counted
from afore.index.semantic.cache import open_cache
from afore.index.semantic.loading import load_model
from afore.index.semantic.record_vectors import RecordVectors
from afore.index.semantic.switch import chosen_model


def examine_meaning(env: Environment) -> Iterator[Finding]:
    folder = chosen_model(env.afore_home)
    if folder is None:
        yield Finding("semantic", Level.OK, "Off.")
        return
    try:
        model = load_model(folder)
    except AforeError as error:
        yield Finding("semantic", Level.PROBLEM, error.message, error.hint)
        return
    yield Finding("semantic", Level.OK, f"On, with the model in {folder}.")
    with closing(open_cache(env.afore_home, model.identity)) as database:
        with open_catalog(env) as catalog:
            records = len(catalog.consult(lambda i: RecordVectors(database, model, i)).waiting)
        with read_archive(env.afore_home) as archive:
            events = count_unembedded(database, archive)
    if records or events:
        message = f"Not embedded yet: {counted(records, 'record')} and {counted(events, 'event')}."
        yield Finding("semantic", Level.NOTE, message, "Run `afore sync`.")
