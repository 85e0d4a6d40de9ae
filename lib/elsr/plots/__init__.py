"""The notebooks' figures, one module a topic."""
