#!/usr/bin/env bash
# What `make test-platforms` needs, on Debian, as root. It also needs micromamba on PATH.
set -euo pipefail
apt-get install -y --no-install-recommends firefox-esr webkit2gtk-driver xvfb \
  wine wine64 binutils-mingw-w64-x86-64
micromamba create -y -p /usr/local/lib/geckodriver -c conda-forge geckodriver
ln -sf /usr/local/lib/geckodriver/bin/geckodriver /usr/local/bin/
