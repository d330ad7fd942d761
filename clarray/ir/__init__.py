"""What the engine reasons about: operations, index expressions and sizes."""
