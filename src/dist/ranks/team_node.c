/* Sharing a node's cores and memory among its ranks. */
#include "cgroup.h"
#include "numbers.h"
#include "team_mpi.h"
#include "threads.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

static double share_of_cores(MPI_Comm node)
{
    cpu_set_t cores;
    int sharers[CPU_SETSIZE];
    threads_find_cores(&cores);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        sharers[core] = CPU_ISSET(core, &cores) != 0;
    MPI_Allreduce(MPI_IN_PLACE, sharers, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    double share = 0;
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        share += CPU_ISSET(core, &cores) ? 1.0 / sharers[core] : 0;
    /* OpenMP knows nothing of the other ranks, and would bind them all to the same first cores. */
    if (share < CPU_COUNT(&cores))
        threads_unbind();
    return share;
}

static int size_of(MPI_Comm comm)
{
    int size = 0;
    MPI_Comm_size(comm, &size);
    return size;
}

static double share_of_limit(MPI_Comm node, cgroup_resource resource)
{
    cgroup_limit limit = cgroup_find_limit("", resource);
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm_split(node, (int)(limit.group % INT32_MAX), 0, &group);
    double share = limit.amount / size_of(group);
    MPI_Comm_free(&group);
    return share;
}

static double own_limit(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

void team_share_node(MPI_Comm comm, team *ranks)
{
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    double cores = share_of_cores(node);
    cores = min_real(cores, share_of_limit(node, CGROUP_CORES));
    /* Thirds must add up to whole cores. */
    ranks->threads = min_size(max_size((size_t)(cores + 1e-6), 1), threads_allowed());

    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double bytes = min_real(installed / size_of(node), share_of_limit(node, CGROUP_BYTES));
    ranks->memory_bytes =
        (uint64_t)min_real(bytes, min_real(own_limit(RLIMIT_AS), own_limit(RLIMIT_DATA)));
    MPI_Comm_free(&node);
}
