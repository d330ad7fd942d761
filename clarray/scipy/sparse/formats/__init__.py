"""The sparse classes."""
