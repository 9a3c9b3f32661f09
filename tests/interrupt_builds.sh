#!/bin/bash
# Kills builds at random moments, and warns each long command before it has started. Every one must
# resume, on other ranks, to the result of an unbroken run, and harm no file meanwhile.
#
#   tests/interrupt_builds.sh CAKD [KILLS [SEED [ROWS]]]
#
# MPIEXEC names the launcher. It gets up to three ranks.
set -euo pipefail
# shellcheck source=jobs/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../jobs/setup.sh"
allow_two_ranks_here

cakd=$(realpath "$1")
kills=${2:-50}
RANDOM=${3:-0}
rows=${4:-100000}
launcher=${MPIEXEC:-mpiexec}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/job"
cd "$scratch/job"

fail() {
    echo "FAILED: $*" >&2
    cat ../errors >&2
    exit 1
}

# launch RANKS COMMAND...
launch() {
    timeout --kill-after=5 250 "$launcher" -n "$@" >../report 2>../errors
}

milliseconds() {
    date +%s%3N
}

assert_only_files() {
    [[ $(LC_ALL=C ls -A) == "$(printf '%s\n' "$@")" ]] || fail "left behind: $(ls -AR)"
}

"$cakd" generate --rows "$rows" --dim 24 -o data.h5 --quiet >/dev/null
cp data.h5 ../data.h5
"$cakd" build data.h5 --rows :100 -o ../earlier --quiet >/dev/null

methods=(auto cakd+)
build=("$cakd" build data.h5 -o index --checkpoint-every 0.02 --quiet --json --method)
declare -A duration
for method in "${methods[@]}"; do
    start=$(milliseconds)
    launch 2 "${build[@]}" "$method" || fail "the unbroken build"
    duration[$method]=$(($(milliseconds) - start))
    mv index "../unbroken-$method"
done

# kill_build METHOD: false if the build was over first.
kill_build() {
    local ranks=$((1 + RANDOM % 3)) delay=$(((RANDOM * 32768 + RANDOM) % duration[$1])) victims
    : >../pids
    # shellcheck disable=SC2016 # Each rank expands these.
    "$launcher" -n "$ranks" sh -c 'echo $$ >>../pids; exec "$@"' - "${build[@]}" "$1" \
        >/dev/null 2>../errors &
    until (($(wc -l <../pids) == ranks)); do
        kill -0 $! 2>/dev/null || (($(wc -l <../pids) == ranks)) || fail "the launch"
        sleep 0.005
    done
    sleep "${delay}e-3"
    mapfile -t victims <../pids
    if ((RANDOM % 2)); then
        victims=("${victims[RANDOM % ranks]}")
    fi
    kill -KILL "${victims[@]}" 2>/dev/null || true
    # Open MPI's launcher can hang when a rank dies. A scheduler would then end the whole job.
    if ! timeout 10 tail --pid=$! --sleep-interval=0.02 -f /dev/null; then
        echo "the launcher outlived kill $((killed + 1)), and is ended"
        pkill -KILL --parent $! || true
        kill -KILL $! || true
    fi
    local status=0
    wait $! || status=$?
    ! grep -q '^cakd:' ../errors || fail "a message from the killed build"
    ((status != 0))
}

killed=0
resumed=0
builds=0
while ((killed < kills)); do
    method=${methods[builds++ % ${#methods[@]}]}
    cp ../earlier index
    # One build in three is killed again as it resumes.
    while kill_build "$method"; do
        killed=$((killed + 1))
        cmp -s index ../earlier || cmp -s index "../unbroken-$method" || fail "the output is harmed"
        ((RANDOM % 3 == 0 && killed < kills)) || break
    done
    launch $((1 + RANDOM % 3)) "${build[@]}" "$method" || fail "resuming after kill $killed"
    [[ ! -s ../errors ]] || fail "a warning on resuming"
    cmp index "../unbroken-$method" || fail "other bytes after kill $killed"
    cmp data.h5 ../data.h5 || fail "the input is harmed"
    assert_only_files data.h5 index
    if grep -q '"resumed": true' ../report; then
        resumed=$((resumed + 1))
    fi
done
echo "$killed kills in $builds builds, of which $resumed went on from a checkpoint"

# Only the second rank is warned, and its signal is pending before cakd has loaded.
warn_early() {
    local command=("$cakd" "$@" --rows :400 --quiet --json) status=0
    # shellcheck disable=SC2016
    launch 1 "${command[@]}" : -n 1 env --block-signal=USR1 \
        bash -c 'kill -USR1 $$; exec "$@"' - "${command[@]}" || status=$?
    ((status == 75)) || fail "$1 gave status $status"
    (($(grep -c '^cakd: ' ../errors) == 1)) || fail "$1 gave no single message"
    launch 1 "${command[@]}" || fail "resuming $1"
    grep -q '"resumed": true' ../report || fail "$1 did not resume"
}

warn_early build data.h5 -o index
warn_early train data.h5 --net 'FC(N) FC(L)' --epochs 1 -o net
warn_early eval data.h5
warn_early study size data.h5 --folds 2 -o study
[[ ! -e study/checkpoint ]] || fail "the study kept its checkpoint"
assert_only_files data.h5 index net study
