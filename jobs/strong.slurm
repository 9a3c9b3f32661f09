#!/usr/bin/env bash
# Builds and classifies the same rows on 1, 2, 4, ... ranks, and writes cakd-JOBID/report/.
#
#     source jobs/site.sh
#     sbatch jobs/strong.slurm [ROWS QUERY_ROWS [GENERATE_OPTION...]]
#     sbatch jobs/strong.slurm DATA QUERIES
#
#SBATCH --job-name=cakd-strong --output=cakd-%j.log --open-mode=append
#SBATCH --ntasks=4 --cpus-per-task=1 --threads-per-core=1 --time=02:00:00
#SBATCH --requeue --signal=B:USR1@120
# shellcheck source=jobs/lib/job.sh
source "${CAKD_HOME:?source jobs/site.sh before sbatch}/jobs/lib/job.sh"
job_strong "$@"
