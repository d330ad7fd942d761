"""Algorithms on the arrays of a CSR matrix. They know no sparse class."""
