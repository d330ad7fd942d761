"""Records operations."""
