"""Labelled regions: finding them, and their statistics."""
