# Nav2's Collision Monitor between C4 and the base. docs/nav2.md has the commands.
/**/collision_monitor:
  ros__parameters:
    cmd_vel_in_topic: cmd_vel_unchecked
    cmd_vel_out_topic: cmd_vel
    base_frame_id: base_link
    odom_frame_id: odom
    transform_tolerance: 0.2
    source_timeout: 0.5
    polygons: [body]
    body:
      type: circle
      radius: 0.3  # a little over C4's robot_radius
      action_type: approach
      # The person's legs are obstacles too. At 1 m/s and 1.5 m they are about 1.1 s away.
      time_before_collision: 0.8
      simulation_time_step: 0.05
    observation_sources: [laser]
    laser:
      type: scan
      topic: scan

/**/monitor_manager:
  ros__parameters:
    autostart: true
    node_names: [collision_monitor]
