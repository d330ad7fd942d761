"""The kernels of `scipy.ndimage` that the fused families cannot express."""
