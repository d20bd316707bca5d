"""Each file here has `rows(bench: Bench) -> Iterator[Row]`, and is found by its name."""
