"""The script's device arrays, and where each operation on them runs."""
