/* libcakd inside a simulation. Each rank owns some cells of a material, whose phases are known, and
 * some tracers. At every step each tracer moves, and takes the phase of the cells nearest to it,
 * whichever rank those are on. */
#include <cakd/cakd.h>

#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 5000, TRACERS = 500, AXES = 3, STEPS = 4 };

static float cells[CELLS][AXES];
static float tracers[TRACERS][AXES];
static int64_t cell_phases[CELLS];
static int64_t tracer_phases[TRACERS];

/* The material is a drop of phase 1 in a unit cube of phase 0. */
static int64_t phase_at(const float point[AXES])
{
    float square = 0;
    for (int axis = 0; axis < AXES; axis++)
        square += (point[axis] - 0.5F) * (point[axis] - 0.5F);
    return square < 0.16F;
}

static void scatter(float points[][AXES], int count)
{
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < AXES; axis++)
            points[i][axis] = (float)rand() / (float)RAND_MAX;
}

/* Every rank makes each call, with its own rows, and all get the same status. */
static cakd_status simulate(cakd_context *context, long *right, cakd_error *error)
{
    scatter(cells, CELLS);
    for (int cell = 0; cell < CELLS; cell++)
        cell_phases[cell] = phase_at(cells[cell]);
    cakd_arrays known = {.rows = {cells, CAKD_FLOAT32, CELLS, AXES},
                         .labels = {cell_phases, CAKD_LABELS_INT64, CELLS, sizeof *cell_phases}};

    cakd_data *data = NULL;
    cakd_index *index = NULL;
    if (cakd_data_wrap(context, &known, &data, error) == CAKD_OK)
        cakd_index_build(data, NULL, &index, NULL, error);
    cakd_data_free(data);

    for (int step = 0; step < STEPS && error->status == CAKD_OK; step++) {
        scatter(tracers, TRACERS);
        cakd_rows queries = {tracers, CAKD_FLOAT32, TRACERS, AXES};
        cakd_index_classify(index, queries, tracer_phases, NULL, NULL, error);
        for (int tracer = 0; tracer < TRACERS; tracer++)
            *right += tracer_phases[tracer] == phase_at(tracers[tracer]);
    }
    cakd_index_free(index);
    return error->status;
}

int main(int argc, char **argv)
{
    /* MPI is yours to start and end. Only this thread calls it, though cakd may run others. */
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    srand((unsigned)rank + 1);

    /* Any communicator will do. cakd works on a duplicate, so its messages never meet yours. */
    cakd_context *context = NULL;
    cakd_error error;
    long right = 0;
    if (cakd_context_create(MPI_COMM_WORLD, NULL, &context, &error) == CAKD_OK)
        simulate(context, &right, &error);
    cakd_context_free(context);

    long all_right = 0;
    MPI_Reduce(&right, &all_right, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0 && error.status != CAKD_OK)
        fprintf(stderr, "tracers: %s\n", error.message);
    else if (rank == 0)
        printf("%d ranks gave %.1f%% of the tracers the right phase\n", ranks,
               100.0 * (double)all_right / (ranks * STEPS * TRACERS));
    MPI_Finalize();
    return (int)error.status;
}
