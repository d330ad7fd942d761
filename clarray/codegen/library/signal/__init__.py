"""Kernels that filter signals."""
