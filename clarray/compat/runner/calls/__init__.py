"""What happens when the script calls NumPy or other installed code."""
