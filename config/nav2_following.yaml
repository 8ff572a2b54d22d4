# Nav2's Following Server, driving toward c4/target. docs/nav2.md has the commands.
/**/following_server:
  ros__parameters:
    base_frame: base_link
    fixed_frame: odom
    odom_topic: odom
    transform_tolerance: 0.2
    controller_frequency: 20.0
    desired_distance: 1.5
    detection_timeout: 1.0  # counted from the image's stamp
    max_retries: 3
    search_by_rotating: false
    skip_orientation: true  # c4/target does not say which way the person faces
    filter_coef: 0.0  # C4's tracker has smoothed the position already
    controller:
      use_collision_detection: false  # the server does not start with it on
      transform_tolerance: 0.2
      v_linear_max: 0.7
      v_angular_max: 1.5
      slowdown_radius: 1.0

/**/following_manager:
  ros__parameters:
    autostart: true
    node_names: [following_server]
