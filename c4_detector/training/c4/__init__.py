"""Training of the C4 SVMs. The `default` model uses the linear one too."""
