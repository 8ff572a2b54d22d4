"""Training of the boosted cascades of the `hhm` model."""
