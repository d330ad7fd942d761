"""The kernel families that elementwise work fuses into."""
