#!/bin/sh
# Prints the bytes of the given files, joined, as the inside of a C array.
set -eu

bytes=$(od -An -v -tx1 "$@")
printf '%s\n' "$bytes" | sed "s/[0-9a-f][0-9a-f]/'\\\\x&',/g"
