"""What in a live graph or a bag would stop the robot from following."""
