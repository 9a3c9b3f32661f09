#!/usr/bin/env bash
# Classifies with an index. Given just two files, it first builds a caKD+ index, in cakd-JOBID/, with
# k-means++ seeding and a coordinator that holds no shard. Given none, it splits data/letter.h5.
#
#     source jobs/site.sh
#     sbatch jobs/classify.slurm INDEX QUERIES... -o OUT [OPTION...]
#     sbatch jobs/classify.slurm [DATA QUERIES]
#
#SBATCH --job-name=cakd-classify --output=cakd-%j.log --open-mode=append
#SBATCH --ntasks=4 --cpus-per-task=1 --threads-per-core=1 --time=00:30:00
#SBATCH --requeue --signal=B:USR1@120
# shellcheck source=jobs/lib/job.sh
source "${CAKD_HOME:?source jobs/site.sh before sbatch}/jobs/lib/job.sh"
job_classify "$@"
