"""The speed benchmark: ``python -m Testing.benchmarks.speed --help``."""
