"""Timings against a simulated provider. Run `python -m benchmarks --help`."""
