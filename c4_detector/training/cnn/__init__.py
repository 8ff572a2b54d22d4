"""Training and fine-tuning of the networks of the `default` model."""
