"""The scikit-learn classes around the mathematics."""
