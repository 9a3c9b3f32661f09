# shellcheck shell=bash disable=SC2034
# What job.sh needs to know of a Slurm job.

ranks=${SLURM_NTASKS:?give sbatch a number of tasks}
threads=${SLURM_CPUS_PER_TASK:-1}
results=cakd-$SLURM_JOB_ID
requeues=${SLURM_RESTART_COUNT:-0}
# "4(x2)" is four on each of two nodes, and "4(x2),3" is uneven.
if [[ ${SLURM_TASKS_PER_NODE:-} =~ ^([0-9]+)(\(x[0-9]+\))?$ ]]; then
    ranks_per_node=${BASH_REMATCH[1]}
fi

requeue() {
    scontrol requeue "$SLURM_JOB_ID"
}
