"""Splines, and the geometric transforms that sample them."""
