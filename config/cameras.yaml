# What camera:=NAME stands for: the topics of each driver's own launch file. In a list, the first
# name that is published is the one to use. Checked against each driver's source, not on a camera.

# realsense-ros 4.58.2. Before 4.55 the names have one `camera/`, not two.
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true \
#       rgb_camera.color_profile:=640x480x15 depth_module.depth_profile:=640x480x15
# depth/image_rect_raw is not registered to colour.
realsense:
  camera: rgbd
  image_topic: [camera/camera/color/image_raw, camera/color/image_raw]
  camera_info_topic: [camera/camera/color/camera_info, camera/color/camera_info]
  depth_topic:
    - camera/camera/aligned_depth_to_color/image_raw
    - camera/aligned_depth_to_color/image_raw
  image_geometry: raw

# zed-ros2-wrapper 5.4.1. The second names are those of 5.0.
#   ros2 launch zed_wrapper zed_camera.launch.py camera_model:=zed2i
# Add publish_tf:=false if the base publishes the odom frame.
zed:
  camera: rgbd
  image_topic: [zed/zed_node/rgb/color/rect/image, zed/zed_node/rgb/image_rect_color]
  camera_info_topic: [zed/zed_node/rgb/color/rect/camera_info, zed/zed_node/rgb/camera_info]
  depth_topic: zed/zed_node/depth/depth_registered
  image_geometry: rectified

# depthai-ros 2.10.3 and 3. On Humble and Jazzy, version 3 is the package depthai_ros_driver_v3.
#   ros2 launch depthai_ros_driver camera.launch.py      (2)
#   ros2 launch depthai_ros_driver driver.launch.py      (3)
# Depth is registered to the undistorted colour image. In version 2 that is image_rect, published
# beside a distorted image_raw. Version 3 has only image_raw, which rgb.i_undistorted corrects.
oak:
  camera: rgbd
  image_topic: [oak/rgb/image_rect, oak/rgb/image_raw]
  camera_info_topic: oak/rgb/camera_info
  depth_topic: oak/stereo/image_raw
  image_geometry: auto

# image_pipeline 5.0.1, given image_raw and camera_info under left/ and right/.
#   ros2 launch stereo_image_proc stereo_image_proc.launch.py
# Add approximate_sync:=True if the two cameras' stamps differ.
stereo_image_proc:
  camera: disparity
  image_topic: left/image_rect_color
  camera_info_topic: left/camera_info
  disparity_topic: disparity
  image_geometry: rectified
