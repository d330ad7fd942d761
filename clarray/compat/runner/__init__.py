"""What `clarray run` does to a script's process. docs/architecture.md gives the plan."""
