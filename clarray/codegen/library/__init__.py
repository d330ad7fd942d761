"""Kernels whose algorithm is fixed."""
