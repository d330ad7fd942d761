"""Binary and grey morphology, and the distance transform."""
