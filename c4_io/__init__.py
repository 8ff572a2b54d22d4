"""ROS messages to arrays and back, TF, bags, videos and drawing. It does not import rclpy."""
