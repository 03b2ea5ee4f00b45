/* The port of original.py. `port EXPORT WORD...` makes the changes that the words name. */
#include <ferry.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct body {
    uint8_t tag;
    double position[2];
} body;

static char **words;
static const char *export_path;

static bool asked(const char *word)
{
    for (char **each = words; *each; each++)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

static ferry_status load(const char *name, ferry_kernel **out)
{
    return ferry_kernel_load(export_path, name, NULL, out);
}

static ferry_status scale_column(ferry_array *scaled)
{
    FERRY_AUTO ferry_kernel *scale = NULL;
    FERRY_AUTO ferry_array *table = NULL, *column = NULL;
    double numbers[24];
    for (int i = 0; i < 24; i++)
        numbers[i] = i;
    numbers[22] = asked("nan") ? NAN : numbers[22];
    FERRY_TRY(load("scale", &scale));
    FERRY_TRY(ferry_upload(numbers, ferry_float64, FERRY_SHAPE(8, 3), NULL, &table));
    const char *key = asked("wrong-column") ? ":, 2" : asked("short-column") ? ":7, 1" : ":, 1";
    FERRY_TRY(ferry_array_index(table, key, &column));
    if (asked("dense-column"))
        FERRY_TRY(FERRY_REPLACE(column, ferry_to_host, column, NULL));
    double factor = asked("float-factor") ? 0.1F : asked("rounded-factor") ? 0.1 + 1e-16 : 0.1;
    if (asked("short-result"))
        FERRY_TRY(ferry_device_array(FERRY_SHAPE(2), ferry_float64, NULL, 0, NULL, &scaled));
    ferry_status status = FERRY_CALL(scale, FERRY_GRID(1, 8), scaled, column, factor);
    if (asked("short-result"))
        ferry_release(scaled);
    return status;
}

static ferry_status move_bodies(ferry_array *speeds)
{
    FERRY_AUTO ferry_kernel *move = NULL;
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_AUTO ferry_array *d_bodies = NULL;
    body bodies[8];
    memset(bodies, asked("other-padding") ? 0x11 : 0, sizeof bodies);
    for (int i = 0; i < 8; i++) {
        bodies[i].tag = 7;
        bodies[i].position[0] = 0;
        bodies[i].position[1] = i == 5 && asked("wrong-field");
    }
    FERRY_TRY(load("move", &move));
    FERRY_TRY(ferry_dtype_struct(
        sizeof(body),
        FERRY_FIELDS(FERRY_FIELD(body, tag), FERRY_SUBARRAY(body, position, ferry_float64, 2)),
        &dtype));
    FERRY_TRY(ferry_upload(bodies, dtype, FERRY_SHAPE(8), NULL, &d_bodies));
    return FERRY_CALL(move, FERRY_FORALL(8), d_bodies, speeds,
                      FERRY_TUPLE(0.5, asked("wrong-member") ? 3 : 2));
}

static ferry_status stamp_image(void)
{
    FERRY_AUTO ferry_kernel *stamp = NULL;
    FERRY_AUTO ferry_array *image = NULL;
    int64_t width = asked("wide") ? 1 << 24 : 8;
    FERRY_TRY(load("stamp", &stamp));
    FERRY_TRY(ferry_device_array(FERRY_SHAPE(4, width), ferry_uint8, NULL, 0, NULL, &image));
    if (asked("filled"))
        FERRY_TRY(ferry_array_fill(image, FERRY_VALUE(0xcd), NULL));
    if (asked("last-pixel"))
        FERRY_TRY(ferry_array_set(image, FERRY_AT(3, -1), FERRY_VALUE(9), NULL));
    ferry_value phase = ferry_value_complex(1, asked("wrong-phase") ? 1.5 : 2);
    do
        FERRY_TRY(FERRY_CALL(stamp, FERRY_GRID(1, 32), image, phase));
    while (asked("endless"));
    return FERRY_OK;
}

static ferry_status subtract_again(const ferry_kernel *subtract, ferry_array *gap,
                                   ferry_array *scaled, ferry_array *offsets)
{
    FERRY_AUTO ferry_stream *stream = NULL;
    FERRY_AUTO ferry_graph *graph = NULL;
    FERRY_TRY(ferry_stream_create(NULL, 0, &stream));
    if (asked("graph"))
        FERRY_TRY(ferry_graph_begin(stream));
    FERRY_TRY(FERRY_CALL(subtract, FERRY_GRID(asked("wrong-grid") ? 1 : 2, 4, .stream = stream),
                         gap, scaled, offsets));
    if (!asked("graph"))
        return FERRY_OK;
    FERRY_TRY(ferry_graph_end(stream, &graph));
    return ferry_graph_launch(graph, stream);
}

static ferry_status call_ufuncs(const ferry_array *numbers)
{
    FERRY_AUTO ferry_kernel *subtract = NULL, *total = NULL;
    FERRY_AUTO ferry_array *less = NULL;
    float sum;
    FERRY_TRY(ferry_kernel_load("functions.ferry", "subtract", NULL, &subtract));
    FERRY_TRY(ferry_kernel_load("functions.ferry", "total", NULL, &total));
    FERRY_TRY(ferry_kernel_apply(subtract, FERRY_VALUES(numbers, 1), NULL, 1, &less));
    FERRY_TRY(FERRY_REPLACE(less, ferry_device_ones, FERRY_SHAPE(99), ferry_float32, NULL));
    return ferry_kernel_reduce(total, FERRY_VALUES(less), NULL, FERRY_INTO(sum));
}

static ferry_status run(void)
{
    FERRY_AUTO ferry_kernel *subtract = NULL;
    FERRY_AUTO ferry_array *scaled = NULL, *gap = NULL, *offsets = NULL;
    FERRY_TRY(load("subtract", &subtract));
    FERRY_TRY(ferry_device_array(FERRY_SHAPE(8), ferry_float64, NULL, 0, NULL, &scaled));
    FERRY_TRY(ferry_device_array_like(scaled, NULL, &gap));
    FERRY_TRY(ferry_device_array_like(scaled, NULL, &offsets));
    if (asked("garbage-output"))
        FERRY_TRY(ferry_array_fill(gap, FERRY_VALUE(asked("other-garbage") ? 3 : 4), NULL));
    FERRY_TRY(scale_column(scaled));
    if (asked("ufuncs"))
        FERRY_TRY(call_ufuncs(scaled));

    if (!asked("no-first-upload")) {
        FERRY_TRY(ferry_array_fill(offsets, FERRY_VALUE(1), NULL));
        FERRY_TRY(ferry_array_setslice(offsets, FERRY_TEXT_KEY("2:4"), FERRY_VALUE(5), NULL));
    }
    if (asked("swapped"))
        FERRY_TRY(FERRY_CALL(subtract, FERRY_GRID(2, 4), gap, offsets, scaled));
    else
        FERRY_TRY(FERRY_CALL(subtract, FERRY_GRID(2, 4), gap, scaled, offsets));
    if (asked("crash"))
        _Exit(3);
    if (!asked("no-move"))
        FERRY_TRY(move_bodies(gap));

    if (!asked("no-second-upload"))
        FERRY_TRY(ferry_array_fill(offsets, FERRY_VALUE(2), NULL));
    FERRY_TRY(subtract_again(subtract, gap, scaled, offsets));
    if (!asked("no-stamp"))
        FERRY_TRY(stamp_image());
    return ferry_synchronize();
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    export_path = argv[1];
    words = argv + 2;
    return ferry_report(run());
}
