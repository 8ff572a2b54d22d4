"""Training of the three kinds of model. It needs the `train` extra."""
