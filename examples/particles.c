/* The port of particles.py: records, a column slice and a debug kernel, with the same output. */
#include <assert.h>
#include <ferry.h>
#include <stdio.h>

typedef struct particle {
    int32_t id;
    double mass;
    float position[3];
} particle;

static const ferry_field fields[] = {FERRY_FIELD(particle, id), FERRY_FIELD(particle, mass),
                                     FERRY_SUBARRAY(particle, position, ferry_float32, 3)};

static ferry_status run(void)
{
    FERRY_AUTO ferry_kernel *push = NULL;
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_TRY(ferry_kernel_load("examples/particles.ferry", "push", NULL, &push));
    FERRY_TRY(ferry_dtype_struct(sizeof(particle), 3, fields, &dtype));

    particle particles[4];
    for (int i = 0; i < 4; i++)
        particles[i] = (particle){i, i + 1, {0, 0, 10}};
    double forces[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    FERRY_AUTO ferry_array *d_particles = NULL, *d_forces = NULL, *column = NULL, *third = NULL;
    FERRY_TRY(ferry_upload(particles, dtype, FERRY_SHAPE(4), NULL, &d_particles));
    FERRY_TRY(ferry_upload(forces, ferry_float64, FERRY_SHAPE(4, 3), NULL, &d_forces));
    FERRY_TRY(ferry_array_index(d_forces, ":, 2", &column));

    FERRY_TRY(FERRY_CALL(push, FERRY_GRID(1, 32), d_particles, column, 0.5));
    FERRY_TRY(ferry_download(d_particles, particles, sizeof particles, NULL));
    for (int i = 0; i < 4; i++)
        printf("particle %d is at height %.3f\n", particles[i].id, particles[i].position[2]);

    FERRY_TRY(ferry_array_index(d_particles, "2", &third));
    FERRY_TRY(ferry_record_set(third, "mass", FERRY_VALUE(0), NULL));
    ferry_status status = FERRY_CALL(push, FERRY_GRID(1, 32), d_particles, column, 0.5);
    assert(status == FERRY_KERNEL_RUNTIME_ERROR && ferry_last_exception()->tid.x == 2);
    printf("%s: %s\n", ferry_last_exception()->type, ferry_last_exception()->message);
    return FERRY_OK;
}

int main(void)
{
    return ferry_report(run());
}
