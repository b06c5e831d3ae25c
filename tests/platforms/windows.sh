#!/usr/bin/env bash
# Runs Windows Python under Wine, with the project on its path: windows.sh -m explorer --help
# The first call installs it in $EXPLORER_WINE, with micromamba and uv.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
base=${EXPLORER_WINE:-$root/.venv/wine}
export WINEPREFIX=$base/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b"
export KMP_AFFINITY=disabled LANG=C.UTF-8

if [ ! -e "$base/ready" ]; then
  mkdir -p "$base" && cd "$base"
  micromamba create -q -y -p "$base/python" --platform win-64 -c conda-forge python=3.13
  mv python/DLLs/_wmi.pyd{,.off} # Wine cannot serve it
  # Under any other name than site-packages, Streamlit would take itself for a development copy.
  uv pip install -q --target site-packages --python-platform x86_64-pc-windows-msvc \
    --python-version 3.13 --only-binary :all: -r "$root/requirements.txt" pytest hypothesis
  wineboot -i
  winecfg -v win10
  # Wheels that were built with Rust need this DLL, which Wine 8 lacks.
  printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n' >prng.def
  x86_64-w64-mingw32-as /dev/null -o empty.o
  x86_64-w64-mingw32-ld --shared -e 0 empty.o prng.def \
    -o prefix/drive_c/windows/system32/bcryptprimitives.dll
  touch ready
fi

export WINEPATH="Z:$base/python;Z:$base/python/Library/bin"
export PYTHONPATH="Z:$base/site-packages;Z:$root"
cd "$WINEPREFIX/drive_c" # from Z:, the app would see Linux's /proc
# Python under Wine cannot take a file as a standard stream, so it is given pipes.
exec wine "$base/python/python.exe" "$@" </dev/null > >(cat) 2> >(cat >&2)
