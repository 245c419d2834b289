"""Builds the database of Cursor's editor, as public descriptions have it."""

import json
import sqlite3
from contextlib import closing

TOKEN = "made-up-login-zebrafinch"
_TABLE = "CREATE TABLE IF NOT EXISTS {} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"


def user(text):
    return {"type": 1, "text": text}


def model(text="", **fields):
    return {"type": 2, "text": text, **fields}


def tool(name, arguments, result=None, **fields):
    data = {"name": name, "rawArgs": json.dumps(arguments), "status": "completed"}
    return model(toolFormerData=data | {"result": result and json.dumps(result)} | fields)


def command(line, output, code=0):
    return tool("run_terminal_cmd", {"command": line}, {"output": output, "exitCodeV2": code})


class StateFile:
    """One `state.vscdb`, with a login token in it."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "state.vscdb"
        self.put("ItemTable", "cursorAuth/accessToken", TOKEN)

    def put(self, table, key, value):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(_TABLE.format(table))
            text = value if isinstance(value, str) else json.dumps(value)
            database.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, text))
        return self

    def chat(self, name, /, *bubbles, **fields):
        headers = [{"bubbleId": f"b{n}", "type": b["type"]} for n, b in enumerate(bubbles)]
        for number, bubble in enumerate(bubbles):
            self.put("cursorDiskKV", f"bubbleId:{name}:b{number}", bubble)
        composer = {"createdAt": 1772442000000, "fullConversationHeadersOnly": headers} | fields
        return self.put("cursorDiskKV", f"composerData:{name}", composer)

    def workspace(self, name, uri):
        """The database of a workspace that has the folder `uri` open."""
        state = StateFile(self.path.parents[1] / "workspaceStorage" / name)
        state.path.with_name("workspace.json").write_text(json.dumps({"folder": uri}))
        return state
