"""Linear, rank and Fourier filters."""
