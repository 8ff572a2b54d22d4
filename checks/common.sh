# Sourced by the checks that are too slow for `make test`. Each works on a clone of HEAD.
set -euo pipefail
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
root=$(cd "$(dirname "$0")/.." && pwd)
export C4_DATA=${C4_DATA:-$root/../shared/data}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$root" "$work/c4"
cd "$work/c4"

# The tests that run every kernel on generated shapes, and on damaged models and messages.
kernel_tests() {
    grep -lE 'twins|damage' test/*/test_*.py
}
