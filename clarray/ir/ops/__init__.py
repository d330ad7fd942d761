"""The table of operations: their formulas, type rules and reducers."""
