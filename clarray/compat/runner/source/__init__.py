"""Compiles the script's source with hooks."""
