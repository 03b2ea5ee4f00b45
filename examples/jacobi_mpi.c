/*
 * A Jacobi grid is cut into strips of columns, one for each rank, so the halos are strided. Each
 * rank checks its strip against the answer that it gets alone.
 *
 *     mpicc examples/jacobi_mpi.c $(pkg-config --cflags --libs ferry) && mpirun -n 2 ./a.out
 */
#include <ferry.h>
#include <mpi.h>
#include <stdio.h>

enum {
    ROWS = 48,
    WIDTH = 14, /* of a strip, without its two halos */
    STEPS = 20
};

/* Sends a column to the rank `to`, and receives the halo on the other side from the rank `from`. */
static ferry_status exchange(ferry_array *u, int column, int to, int halo, int from)
{
    double outgoing[ROWS], incoming[ROWS];
    FERRY_AUTO ferry_array *edge = NULL, *received = NULL;
    FERRY_TRY(ferry_array_getslice(u, FERRY_TEXT_KEY(":, {}", column), &edge));
    FERRY_TRY(ferry_download(edge, outgoing, sizeof outgoing, NULL));
    MPI_Sendrecv(outgoing, ROWS, MPI_DOUBLE, to, 0, incoming, ROWS, MPI_DOUBLE, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from == MPI_PROC_NULL)
        return FERRY_OK;
    FERRY_TRY(ferry_array_wrap(FERRY_C_ARRAY(incoming), NULL, 0, &received));
    return ferry_array_setslice(u, FERRY_TEXT_KEY(":, {}", halo), FERRY_VALUE(received), NULL);
}

static ferry_status solve(const ferry_array *start, int left, int right, ferry_array **out)
{
    FERRY_AUTO ferry_kernel *relax = NULL;
    FERRY_AUTO ferry_array *u = NULL, *next = NULL;
    FERRY_TRY(ferry_kernel_load("examples/jacobi_mpi.ferry", "relax", NULL, &relax));
    FERRY_TRY(ferry_to_device(start, NULL, &u));
    FERRY_TRY(ferry_to_device(start, NULL, &next));
    ferry_dim3 blocks = FERRY_DIM((ferry_array_shape(u)[1] + 15) / 16, ROWS / 16);
    for (int step = 0; step < STEPS; step++) {
        FERRY_TRY(FERRY_CALL(relax, FERRY_GRID(blocks, FERRY_DIM(16, 16)), u, next));
        FERRY_TRY(exchange(next, 1, left, -1, right));
        FERRY_TRY(exchange(next, -2, right, 0, left));
        ferry_array *previous = u;
        u = next;
        next = previous;
    }
    return ferry_to_host(u, NULL, out);
}

static ferry_status run(int rank, int ranks)
{
    int devices;
    FERRY_TRY(ferry_get_device_count(&devices));
    FERRY_TRY(ferry_select_device(rank % devices));

    FERRY_AUTO ferry_array *grid = NULL, *strip = NULL, *mine = NULL, *wanted = NULL;
    FERRY_TRY(ferry_zeros(FERRY_SHAPE(ROWS, ranks * WIDTH + 2), ferry_float64, &grid));
    FERRY_TRY(ferry_array_setslice(grid, FERRY_TEXT_KEY("0"), FERRY_VALUE(100), NULL));
    FERRY_TRY(ferry_array_setslice(grid, FERRY_TEXT_KEY(":, 0"), FERRY_VALUE(50), NULL));
    int first = rank * WIDTH, end = first + WIDTH + 2;
    FERRY_TRY(ferry_array_getslice(grid, FERRY_TEXT_KEY(":, {}:{}", first, end), &strip));

    FERRY_TRY(solve(strip, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                    rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL, &mine));
    FERRY_TRY(solve(grid, MPI_PROC_NULL, MPI_PROC_NULL, &wanted));

    bool same;
    FERRY_TRY(FERRY_REPLACE(wanted, ferry_array_getslice, wanted,
                            FERRY_TEXT_KEY(":, {}:{}", first, end)));
    FERRY_TRY(ferry_array_equal(mine, wanted, &same));
    if (!same)
        return ferry_set_error(FERRY_RUNTIME_ERROR, "the strip of rank %d is wrong", rank);
    printf("rank %d of %d has the one-rank answer\n", rank, ranks);
    return FERRY_OK;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ferry_report(run(rank, ranks)) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return MPI_Finalize();
}
