#!/usr/bin/env bash
# A wheel and a git install each work outside the checkout: without ROS, and then with its extra.
source "$(dirname "$0")/common.sh"
python3 -m venv "$work/builder"
"$work/builder/bin/pip" install --quiet build
"$work/builder/bin/python" -m build --outdir "$work/dist" . >/dev/null  # by way of the sdist
cd "$work"
for source in "$(echo "$work"/dist/*.whl)" "git+file://$work/c4"; do
    rm -rf user out && python3 -m venv --upgrade-deps user >/dev/null
    user/bin/pip install --quiet "$source"
    if user/bin/pip list 2>/dev/null | grep -iE 'rclpy|scikit|scipy|torch|matplotlib|open3d'; then
        echo "the runtime must not need these" && exit 1
    fi
    for model in default c4 hhm; do
        user/bin/c4 detect c4/docs/demo.gif --model $model | grep -E ': [1-9][0-9]* found'
    done
    user/bin/c4 replay c4/docs/demo.gif --out out/replay
    user/bin/c4 doctor out/replay/bag || test $? = 1  # its own output has no camera
    [[ $source = git* ]] && extra="c4_bringup[ros] @ $source" || extra="$source[ros]"
    user/bin/pip install --quiet "$extra"
    user/bin/c4 demo --seconds 8 --out out/demo
done
