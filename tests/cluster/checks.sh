# shellcheck shell=bash
# Shared by the scripts in this folder, which test the build that tests/run.sh has made.
# shellcheck source=jobs/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../jobs/setup.sh"

cakd=$build_dir/cakd
[[ -x $cakd ]] || fail "$cakd is missing; run tests/run.sh first"

# The tests choose where ranks run, whatever the caller has set.
unset "${!OMPI_@}" "${!PRTE_@}" "${!OMP_@}" "${!SLURM_@}" "${!SBATCH_@}" "${!PBS_@}" "${!CAKD_@}"
export CAKD_BUILD_DIR=$build_dir OMP_WAIT_POLICY=passive
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
export OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0

# Moves into a folder that goes at the end, after the script's own clean_up.
enter_scratch() {
    scratch=$(mktemp -d)
    trap leave_scratch EXIT
    trap 'exit 1' INT TERM
    cd "$scratch" || exit
}

leave_scratch() {
    local status=$?
    set +e
    ((status == 0)) || tail -n 12 "$scratch"/*.log >&2
    clean_up
    rm -rf "$scratch"
    exit "$status"
}

# wait_until COMMAND...
wait_until() {
    local deadline=$((SECONDS + 180))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.05
    done
}

# expect FILE PATTERN
expect() {
    grep -qE -- "$2" "$1" || fail "$1 lacks: $2"
}

passed() {
    echo "passed after $SECONDS s: $*"
}
