"""The tables of docs/novelty.md."""
