# What the scripts in this folder share. They work in a scratch folder, outside the checkout.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect PATTERN COMMAND...
expect() {
    local pattern=$1 said
    shift
    said=$("$@") || fail "$* exited with $?"
    grep -Eq -- "$pattern" <<<"$said" || fail "$* printed '$said', without '$pattern'"
}

quietly() {
    "$@" &>"$scratch/log" || fail "$*"$'\n'"$(tail -n 60 "$scratch/log")"
}

# A user's project in $scratch/consumer. Its wall.c and wall.cpp are the README's examples.
copy_consumer() {
    cp -r "$root/tests/packaging/consumer" "$scratch"
    cp "$root/examples/"{b_image_array.cu,example.h} "$scratch/consumer"
    # shellcheck disable=SC2016 # Markdown's fences
    sed -n '/^```c$/,/^```$/{/^```/!p}' "$root/README.md" >"$scratch/consumer/wall.c"
    # shellcheck disable=SC2016
    sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$root/README.md" >"$scratch/consumer/wall.cpp"
}

# The wall is 2.46 by 1.84 m, centred on a corner between voxels.
wall='^1900 occupied voxels$'
