"""Each module measures one topic and has a `main`. `python -m benchmarks` runs them all."""
