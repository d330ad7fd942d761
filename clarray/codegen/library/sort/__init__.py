"""Sorts of rows of unsigned keys."""
