"""What only the notebooks need: display, the blog, exercises and small live runs."""
