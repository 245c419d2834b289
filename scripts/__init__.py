"""Chores of the project. The Makefile runs them."""
