"""Finds a batch's plan, builds its kernels and launches them."""
