"""Reads the tensors of .safetensors and .gguf files, through those formats' own packages."""
