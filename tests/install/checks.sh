# shellcheck shell=bash
# What must hold of an installed cakd. Sourcing this enters a scratch folder outside the checkout.
# shellcheck source=jobs/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../jobs/setup.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

on_two_ranks() {
    "${MPIEXEC:-mpiexec}" -n 2 "$@"
}

# quietly COMMAND...: shows the output only on failure.
quietly() {
    "$@" >"$scratch/log" 2>&1 || fail "$* failed: $(cat "$scratch/log")"
}

# expect PATTERN COMMAND...
expect() {
    local pattern=$1 output
    shift
    output=$("$@") || fail "$* failed"
    [[ $output =~ $pattern ]] || fail "$* printed no \"$pattern\": $output"
}

# check_main_job CAKD
check_main_job() {
    cp "$source_dir/data/letter.h5" .
    quietly on_two_ranks "$1" build letter.h5 --rows :16000 -o letter.cakd
    expect '"f1": 0\.9[4-9]' on_two_ranks "$1" classify letter.cakd letter.h5 --rows 16000: --json --quiet
}

# check_example PROGRAM
check_example() {
    expect '2 ranks gave 9[5-9]\.[0-9]% of the tracers' on_two_ranks "$1"
}

# check_prefix PREFIX: the main job runs, and the example builds with CMake and with pkg-config.
check_prefix() {
    local prefix=$1 examples=$1/share/doc/cakd/examples folder flags
    check_main_job "$prefix/bin/cakd"

    rm -rf example
    quietly cmake -S "$examples" -B example -DCMAKE_PREFIX_PATH="$prefix"
    quietly cmake --build example
    check_example example/tracers

    folder=$(dirname "$(find "$prefix"/lib* -maxdepth 3 -name cakd.pc -print -quit)")
    read -ra flags < <(PKG_CONFIG_PATH=$folder pkg-config --cflags --libs cakd)
    quietly "${MPICC:-mpicc}" "$examples/tracers.c" "${flags[@]}" -Wl,-rpath,"$folder/.." -o tracers
    check_example ./tracers
}
