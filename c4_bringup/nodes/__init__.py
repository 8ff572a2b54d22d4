"""The ROS 2 nodes. They convert messages, run the pipeline and publish its decisions."""
