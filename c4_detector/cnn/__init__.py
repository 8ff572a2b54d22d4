"""The `default` detector: two small convolutional networks that refine proposed boxes."""
