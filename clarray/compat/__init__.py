"""Runs code that was written for NumPy or CuPy, unchanged."""
