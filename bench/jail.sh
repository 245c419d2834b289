#!/bin/sh
# jail.sh HOME COMMAND...: run with a scratch HOME, no variable but PATH, and loopback only.
# Needs Linux, with user namespaces allowed.
set -eu
home=$(realpath "$1")
shift
exec unshare --map-root-user --net \
  sh -c 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"' sh \
  env -i HOME="$home" PATH="$PATH" LANG=C.UTF-8 "$@"
