#!/bin/sh
# Installs the outside tools that the tests use, where apt can. Without one, its tests skip.
missing=
need() { command -v "$1" >/dev/null || missing="$missing $2"; }
need llvm-mc-22 llvm-22
need clang-22 clang-22
need ld.lld-22 lld-22
need iga64 libigc-tools
need ninja ninja-build
need iverilog iverilog
need git git
need gcc "gcc libc6-dev"
[ -e /usr/include/hip/hip_runtime_api.h ] || missing="$missing libamdhip64-dev"
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if command -v apt-get >/dev/null && $as_root apt-get update -qq; then
    left=
    for package in $missing; do
        $as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends "$package" >/dev/null || left="$left $package"
    done
    missing=$left
fi
[ -z "$missing" ] || echo "Some tests will skip. To run them, install these (Debian's names):$missing" >&2
