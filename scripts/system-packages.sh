#!/usr/bin/env bash
# Installs the system packages that are missing for running wsp, or for testing it.
# Usage: system-packages.sh run|test [PYTHON]
set -euo pipefail
purpose=$1
python=${2:-python3}
PATH=$PATH:/sbin:/usr/sbin

fail() { echo "wsp: $*" >&2; exit 2; }
has() { command -v "$1" >/dev/null; }
has_library() { ldconfig -p | grep -F "$1" >/dev/null; }
in_python() { "$python" -c "$1" 2>/dev/null; }

[ "$(uname -sm)" = "Linux x86_64" ] || fail "the ROS and SAPIEN wheels exist for x86-64 Linux only"
in_python 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' ||
  fail "$python is not Python 3.10 to 3.12: name one, as in make setup PYTHON=python3.12"
version=$(in_python 'import sys; print("%d.%d" % sys.version_info[:2])')

missing=()
need() { if has apt-get; then missing+=("$1"); else missing+=("$2"); fi; }  # Debian's name, Fedora's

if [ "$purpose" = run ]; then
  has g++ || need g++ gcc-c++
  in_python 'import ensurepip' || need "python$version-venv" "python$version"
  in_python 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' ||
    need "python$version-dev" "python$version-devel"
  has_library libGL.so.1 || need libgl1 mesa-libGL
  has_library libglib-2.0.so.0 || need libglib2.0-0 glib2
  has_library libvulkan.so.1 || need libvulkan1 vulkan-loader
else
  has chromium || has chromium-browser || has google-chrome || need chromium chromium
  has node || need nodejs nodejs
  has npm || need npm npm
fi
[ ${#missing[@]} -gt 0 ] || exit 0

echo "Installing missing system packages: ${missing[*]}"
as_root=()
if [ "$(id -u)" != 0 ]; then
  has sudo || fail "there is no sudo: install ${missing[*]} as root, then run make again"
  as_root=(sudo)
fi
if has apt-get; then
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
elif has dnf; then
  "${as_root[@]}" dnf install -y "${missing[@]}"
else
  fail "there is no apt-get or dnf: install the equivalents of ${missing[*]}, then run make again"
fi
