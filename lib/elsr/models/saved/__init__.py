"""Fitted models as files of arrays and JSON. lib/README.md describes the format."""
