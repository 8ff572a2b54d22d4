#!/usr/bin/env bash
# The kernels under AddressSanitizer. It needs gcc, and `make install` first.
source "$(dirname "$0")/common.sh"
python=$root/.venv/bin/python
"$python" -m pip install --quiet Cython
CFLAGS='-fsanitize=address -fno-omit-frame-pointer' "$python" setup.py --quiet build_ext --inplace
# Python itself is not built for it, and does not free everything at exit.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
    "$python" -m pytest --quiet --capture=sys $(kernel_tests) test/*/test_{detector,stereo,follower}.py
