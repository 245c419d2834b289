"""The command line: each command translates its arguments, calls one action and renders."""
