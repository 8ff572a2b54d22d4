# Copy this, change what differs on your robot, and pass it as params_file:=.
# These are the defaults. docs/settings.md lists every setting.
/**:
  ros__parameters:
    camera: rgbd
    follow_distance: 1.5
    max_speed: 1.0
    max_acceleration: 1.0
    max_turn_rate: 1.5
    robot_radius: 0.25
    pan: false
