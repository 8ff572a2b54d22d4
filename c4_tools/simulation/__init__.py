"""The closed loop between the simulator and the pipeline, without ROS."""
