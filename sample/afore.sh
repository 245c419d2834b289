#!/bin/sh
# `make demo` links this as .demo/afore. It runs afore in the sample's shop, without any variable
# that could lead to the real home.
demo=$(cd "$(dirname "$0")" && pwd -P)
exec env -i HOME="$demo/home" PATH="$PATH" ${TERM:+"TERM=$TERM"} ${LANG:+"LANG=$LANG"} \
  ${TZ:+"TZ=$TZ"} ${NO_COLOR:+"NO_COLOR=$NO_COLOR"} "$demo/bin/afore" -C "$demo/home/shop" "$@"
