"""Writes OpenCL C, statement by statement or from templates."""
