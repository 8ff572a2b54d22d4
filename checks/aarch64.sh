#!/usr/bin/env bash
# Cross-compiles the kernels, and checks their results under emulation. It runs as root on Debian,
# with gcc-aarch64-linux-gnu, qemu-user, mmdebstrap and the system's version of Python.
source "$(dirname "$0")/common.sh"
system=$work/system
version=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
cat /etc/apt/sources.list.d/debian.sources | mmdebstrap --quiet --variant=extract \
    --architectures=arm64 --include=python3,libpython3-dev,libstdc++6 "" "$system" -
python3 -m venv "$work/builder"
pip=$work/builder/bin/pip
$pip install --quiet Cython setuptools
$pip install --quiet --target "$work/libraries" --only-binary :all: \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy 'opencv-python-headless<5' pyyaml tqdm pytest hypothesis rosbags scipy
mkdir "$work/libraries/c4_config" "$work/libraries/c4_models"
cp -r config/* "$work/libraries/c4_config" && cp models/* "$work/libraries/c4_models"
CC=aarch64-linux-gnu-gcc LDSHARED='aarch64-linux-gnu-gcc -shared' LDFLAGS= \
    CFLAGS="-I$system/usr/include/python$version -idirafter $system/usr/include" \
    _PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so \
    "$work/builder/bin/python" setup.py --quiet build_ext --inplace
PYTHONHOME=$system/usr PYTHONPATH=$work/libraries qemu-aarch64 -L "$system" -cpu cortex-a53 \
    "$system/usr/bin/python$version" -m pytest --quiet $(kernel_tests) test/stereo/test_stereo.py
