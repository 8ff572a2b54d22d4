"""ROS messages in and out, for rclpy and for rosbags alike. Nothing here imports either."""
