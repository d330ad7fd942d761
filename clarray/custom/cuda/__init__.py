"""Translates CUDA C++, and the OpenCL C of snippets, to OpenCL C 1.2. `translator.py` is the way in."""
