# shellcheck shell=bash
# What every job script sources. It runs cakd in steps, and requeues the job when time runs short.
# The jobs themselves are the job_ functions of recipes.sh.
set -eo pipefail

warned='' interrupt='' launched=''
on_warning() {
    warned=yes
    if [[ $launched && $interrupt ]]; then
        kill -s "$interrupt" "$launched" 2>/dev/null || true
    fi
}
trap on_warning USR1

# shellcheck source=jobs/site.sh
source "$CAKD_HOME/jobs/site.sh"
set -u # Only now, since many module systems read unset variables.

readonly STOPPED=75 # cakd's status after it has saved a checkpoint.

refuse() {
    echo "cakd job: $*" >&2
    exit 2
}

# Each scheduler's file sets these, and defines requeue.
ranks='' threads='' results='' requeues=''
ranks_per_node='' # Empty unless every node has as many.
if [[ ${SLURM_JOB_ID:-} ]]; then
    # shellcheck source=jobs/lib/slurm.sh
    source "$CAKD_HOME/jobs/lib/slurm.sh"
elif [[ ${PBS_JOBID:-} ]]; then
    # shellcheck source=jobs/lib/pbs.sh
    source "$CAKD_HOME/jobs/lib/pbs.sh"
else
    refuse "submit this script with sbatch or jobs/qsub.sh"
fi
# shellcheck source=jobs/lib/placement.sh
source "$CAKD_HOME/jobs/lib/placement.sh"
# shellcheck source=jobs/lib/recipes.sh
source "$CAKD_HOME/jobs/lib/recipes.sh"

finished_steps=$results/finished-steps
if ((requeues == 0)); then
    rm -f "$finished_steps"
fi

continue_later() {
    if ((requeues >= CAKD_MOST_REQUEUES)); then
        echo "cakd job: unfinished after $requeues requeues; submit it with more time" >&2
        exit 1
    fi
    echo "cakd job: time is nearly up, so the job goes back into the queue" >&2
    requeue >&2
    exit "$STOPPED"
}

# launch RANKS ARGUMENT...: in the background, since bash runs no trap while it waits on the
# foreground. Leaves cakd's status in $status.
launch() {
    "${launcher[@]}" -n "$1" "$CAKD_PROGRAM" "${@:2}" &
    launched=$!
    if [[ $warned ]]; then
        on_warning
    fi
    # A trap ends the wait early. The last wait then fetches the status that bash has kept.
    while kill -0 "$launched" 2>/dev/null; do
        wait "$launched" || true
    done
    status=0
    wait "$launched" || status=$?
    launched=
}

# run_step SIGNAL RANKS ARGUMENT...: passes a warning on as SIGNAL, unless that is empty.
advanced=
run_step() {
    local status
    if [[ $warned && $advanced ]]; then
        continue_later
    fi
    interrupt=$1
    launch "${@:2}"
    # A warning that comes before cakd is ready for it kills it, and so gives a status over 128.
    if ((status == STOPPED)) || [[ $warned && $interrupt && $status -gt 128 ]] ||
        [[ $warned && $interrupt == TERM && $status -ne 0 ]]; then
        continue_later
    fi
    ((status == 0)) || exit "$status"
    advanced=yes
}

# resumable RANKS ARGUMENT...: for a command that saves a checkpoint when it is warned.
resumable() {
    run_step USR1 "$@"
}

# unbroken RANKS ARGUMENT...: for one that must start over. If it has had the job's whole time, a
# requeue would give it no more, so it runs on.
unbroken() {
    run_step "${advanced:+TERM}" "$@"
}

# once NAME COMMAND...: skips what the job had finished before it was requeued.
once() {
    grep -qsxF -- "$1" "$finished_steps" && return
    mkdir -p "$results"
    "${@:2}"
    echo "$1" >>"$finished_steps"
}
