#!/usr/bin/env bash
# Builds an index, over as many requeues as it takes.
#
#     source jobs/site.sh
#     sbatch jobs/build.slurm DATA... -o INDEX [OPTION...]
#
#SBATCH --job-name=cakd-build --output=cakd-%j.log --open-mode=append
#SBATCH --ntasks=4 --cpus-per-task=1 --threads-per-core=1 --time=02:00:00
#SBATCH --requeue --signal=B:USR1@120
# shellcheck source=jobs/lib/job.sh
source "${CAKD_HOME:?source jobs/site.sh before sbatch}/jobs/lib/job.sh"
job_run build "$@"
