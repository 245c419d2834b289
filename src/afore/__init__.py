"""A local memory for coding agents.

The names here are the Python API, of which the command line is one client:

    env = afore.Environment.current()
    for hit in afore.search(env, "why did we stop using floats for prices?").hits:
        print(hit.ref, hit.title)
"""

__version__ = "0.1.0"

TYPE_CHECKING = False  # Not typing's: every hook imports this file, and typing is slow to load.

if TYPE_CHECKING:
    from afore.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Load the API when it is first used, so that importing one module costs only that."""
        from importlib import import_module  # noqa: PLC0415

        if name == "__all__" or not name.startswith("__"):
            api = import_module("afore.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'afore' has no attribute {name!r}")
