"""Reading recorded input as frames, and writing a replay's results."""
