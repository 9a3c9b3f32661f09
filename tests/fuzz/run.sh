#!/usr/bin/env bash
# Runs fuzz targets under libFuzzer, ASan and UBSan, one after another. What they find, and any
# input that fails, is kept in build/fuzz/tests/fuzz.
# Usage: tests/fuzz/run.sh SECONDS [TARGET...]
set -euo pipefail
# shellcheck source=jobs/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../jobs/setup.sh"

[[ ${1:-} =~ ^[1-9][0-9]*$ ]] || fail "give the seconds for each target, such as 600"
seconds=$1
shift
seeds=$source_dir/tests/fuzz/seeds
(($#)) || set -- "$seeds"/*

have clang || install_packages "Elsewhere, load a module for clang." clang libclang-rt-dev libomp-dev
cmake -S "$source_dir" -B "$build_dir/fuzz" -DCMAKE_C_COMPILER=clang -DCAKD_FUZZ=ON
cmake --build "$build_dir/fuzz" --parallel "$(nproc)" --target "${@##*/}"

cd "$build_dir/fuzz/tests/fuzz"
for target in "${@##*/}"; do
    mkdir -p "$target.corpus"
    "./$target" "$target.corpus" "$seeds/$target" -max_total_time="$seconds" -timeout=20 \
        -print_final_stats=1
done
