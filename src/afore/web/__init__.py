"""The local viewer: Starlette and Jinja over the same actions as the command line."""
