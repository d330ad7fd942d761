"""What `import cupy` and `import cupyx` give. `modules.py` puts them together from the other files."""
