#!/usr/bin/env bash
# What hosts.sh gives mpirun in place of ssh. A host gets its own name and temporary folder.
# Usage: enter-host.sh PREFIX SCRATCH ADDRESS COMMAND...
set -euo pipefail
host=${3##*.}
export TMPDIR=$2/host$host
mkdir -p "$TMPDIR"
exec ip netns exec "$1-$host" unshare --uts bash -c "hostname host$host && { ${*:4}; }"
