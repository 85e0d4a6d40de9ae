"""The speed table: `make bench`, or `python tests/benchmarks/run.py [ROW]...`."""
