"""Fuses a batch into kernels, and plans their buffers."""
