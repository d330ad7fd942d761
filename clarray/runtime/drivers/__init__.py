"""Finding drivers, and what each needs of its own."""
