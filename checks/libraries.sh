#!/usr/bin/env bash
# The tests, on the libraries of a ROS distro: libraries.sh humble|jazzy|lyrical PYTHON
# Only Jazzy's rclpy is on PyPI. The other two leave out the tests that need ROS.
source "$(dirname "$0")/common.sh"
case $1 in
humble) set -- "$2" 'numpy==1.21.*' 'opencv-python-headless==4.5.4.*' ;;
jazzy) set -- "$2" 'numpy==1.26.*' 'opencv-python-headless==4.6.*' ros-jazzy-{rclpy==7.1.6,rmw-fastrtps-cpp,std-srvs} \
    ros-jazzy-{diagnostic,geometry,nav,sensor,stereo,visualization}-msgs ;;
lyrical) set -- "$2" 'numpy==2.3.*' 'opencv-python-headless==4.10.*' ;;
esac
"$1" -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --editable '.[test,eval,onnx]' "${@:2}"
"$work/venv/bin/python" -m pytest --quiet
