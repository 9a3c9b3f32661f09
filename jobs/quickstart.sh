#!/usr/bin/env bash
# Installs what is missing, builds cakd, and cross-validates data/letter.h5 on two ranks.
# Usage: jobs/quickstart.sh [CMAKE_OPTION...]
set -euo pipefail
# shellcheck source=jobs/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

build_cakd -DCAKD_TESTS=OFF "$@"

allow_two_ranks_here

evaluate=(mpiexec -n 2 "$build_dir/cakd" eval "$source_dir/data/letter.h5" --method "auto,cakd+,knn")
printf '\n%s\n' "${evaluate[*]}"
"${evaluate[@]}"
