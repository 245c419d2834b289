"""`afore mcp`."""

import signal

import click

from afore.cli.console import Console
from afore.worker.keeping import worker_running

# ruff: noqa: D301 - click reads the \b in a docstring


@click.command("mcp")
@click.option("-C", "folder", hidden=True)
@click.pass_obj
def mcp_command(console: Console, /, folder: str | None) -> None:
    """Serve this folder's memory to an agent, over MCP.

    An agent starts this, and `afore setup` tells it to. It ends when stdin closes.
    While it runs, hooks and plain searches are faster.

    \b
    Examples:
      claude mcp add afore -- afore mcp
      afore -C ~/shop mcp
    """
    # An editor leaves its variable as it is, or empty, where it has no folder open.
    folder = None if not folder or "${" in folder else folder
    console.move_to(folder)
    # Python would wait for the thread that reads stdin. An interrupted write is rolled back.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    folders = (folder, click.get_current_context().find_root().params.get("folder"))
    with worker_running(console.env):
        from afore.mcp_server.server import serve  # noqa: PLC0415 - the SDK takes a second to load

        serve(console.env, is_pinned=any(folders))
