"""The closed loop between the rig and the pipeline, without ROS."""
