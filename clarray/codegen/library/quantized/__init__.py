"""Products of a quantized matrix and vectors, generated from the rows of `spec/stored_types.py`."""
