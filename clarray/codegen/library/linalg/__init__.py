"""The kernels of factorisations."""
