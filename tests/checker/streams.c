/* Races between streams, and what copies and fills do to memory that was never written. */
#include "tests/checker/common.h"

#define BETWEEN "a race between streams: "
#define KERNEL(name, body)                                                                     \
    ".visible .entry " name "(.param .u64 p, .param .u32 step) { .reg .b64 %a; .reg .b32 %r, " \
    "%s; ld.param.u64 %a, [p]; ld.param.u32 %s, [step]; mov.u32 %r, %tid.x; "                  \
    "mad.wide.u32 %a, %r, %s, %a; " body " }\n"

static const char kernels[] = ".version 8.0 .target sm_80 .address_size 64\n" //
    KERNEL("store", "st.u32 [%a], %r;")                                       //
    KERNEL("load", "ld.u32 %r, [%a];")                                        //
    KERNEL("count", "red.add.u32 [%a], 1;");

enum {
    THREADS = 200
};

static ferry_module *module;
static ferry_stream *first, *second;
static ferry_array *data;

static void start(unsigned stream_flags)
{
    check_all();
    CK_OK(ferry_create_module_ptx(NULL, kernels, &module));
    CK_OK(ferry_stream_create(NULL, stream_flags, &first));
    CK_OK(ferry_stream_create(NULL, stream_flags, &second));
    CK_OK(ferry_device_zeros(FERRY_SHAPE(2 * THREADS), ferry_int32, NULL, &data));
    CK_OK(ferry_synchronize());
}

static void finish(void)
{
    ferry_clear(&data);
    ferry_clear(&second);
    ferry_clear(&first);
    ferry_clear(&module);
}

static ferry_array *part_of(const ferry_array *array, const char *expression)
{
    ferry_array *part = NULL;
    CK_OK(ferry_array_index(array, expression, &part));
    return part;
}

/* On every other element. */
static void launch(const char *name, const ferry_array *array, const char *elements,
                   ferry_stream *stream)
{
    FERRY_AUTO ferry_function *function = NULL;
    FERRY_AUTO ferry_array *part = part_of(array, elements);
    const ferry_launch_config config = {{1, 1, 1}, {THREADS, 1, 1}, .stream = stream};
    CK_OK(ferry_module_get_function(module, name, &function));
    CK_OK(FERRY_LAUNCH(function, config, part, (int32_t)8));
}

TEST_ALONE_LOOP(two_launches_race_if_one_writes_what_the_other_touches, 6)
{
    static const struct {
        const char *one, *other, *elements;
        bool races;
    } pairs[] = {{"store", "store", "0:", true}, {"load", "store", "0:", true},
                 {"count", "load", "0:", true},  {"store", "store", "1:", false},
                 {"load", "load", "0:", false},  {"count", "count", "0:", false}};
    start(0);
    launch(pairs[_i].one, data, "0:", first);
    launch(pairs[_i].other, data, pairs[_i].elements, second);
    if (pairs[_i].races) {
        CK_FAILS(ferry_synchronize(), FERRY_CUDA_API_ERROR, BETWEEN "kernel '");
        /* They may end at the same time, so any of the elements can be the first to be noticed. */
        CK_SAYS(ferry_last_error(), " of parameter 0, which kernel '");
    }
    CK_OK(ferry_synchronize());
    finish();
}

static void do_nothing(ferry_stream *stream, ferry_status status, void *argument)
{
    (void)stream, (void)status, (void)argument;
}

TEST_ALONE_LOOP(any_kind_of_wait_orders_two_streams, 7)
{
    start(0);
    FERRY_AUTO ferry_event *event = NULL;
    FERRY_AUTO ferry_stream *legacy = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    CK_OK(ferry_legacy_default_stream(NULL, &legacy));
    launch("store", data, "0:", first);
    CK_OK(ferry_event_record(event, first));
    if (_i == 0)
        CK_OK(ferry_event_wait(event, second));
    else if (_i == 1)
        CK_OK(ferry_event_synchronize(event));
    else if (_i == 2)
        CK_OK(ferry_stream_synchronize(first));
    else if (_i == 3)
        CK_OK(ferry_stream_add_callback(legacy, do_nothing, NULL));
    else if (_i == 4)
        CK_OK(ferry_stream_wait(second, first));
    for (bool done = _i < 5; !done;)
        CK_OK(_i == 5 ? ferry_stream_query(first, &done) : ferry_event_query(event, &done));
    launch("store", data, "0:", second);
    CK_OK(ferry_synchronize());
    finish();
}

TEST_ALONE(an_event_orders_only_what_was_queued_before_it)
{
    start(0);
    FERRY_AUTO ferry_event *event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    CK_OK(ferry_event_record(event, first));
    launch("store", data, "0:", first);
    CK_OK(ferry_event_wait(event, second));
    launch("load", data, "0:", second);
    CK_OK(ferry_stream_synchronize(first));
    CK_FAILS(ferry_stream_synchronize(second), FERRY_CUDA_API_ERROR, BETWEEN "kernel 'load'");
    finish();
}

TEST_ALONE(the_legacy_stream_does_not_order_one_that_is_not_blocking)
{
    start(FERRY_STREAM_NON_BLOCKING);
    launch("store", data, "0:", first);
    launch("load", data, "0:", NULL);
    CK_FAILS(ferry_synchronize(), FERRY_CUDA_API_ERROR, BETWEEN);
    finish();
}

TEST_ALONE_LOOP(a_copy_races_with_a_launch_on_just_its_own_bytes, 2)
{
    start(0);
    FERRY_AUTO ferry_array *host = NULL;
    FERRY_AUTO ferry_array *part = part_of(data, _i ? "-2::-2" : "1::2");
    CK_OK(ferry_pinned_array(FERRY_SHAPE(THREADS), ferry_int32, NULL, 0, &host));
    launch("store", data, "0:", first);
    CK_OK(ferry_copy_to_host(part, host, second));
    CK_OK(ferry_stream_synchronize(first));
    if (_i) {
        CK_FAILS(ferry_synchronize(), FERRY_CUDA_API_ERROR, "a copy by ferry_copy_to_host reads");
        CK_SAYS(ferry_last_error(), "which kernel 'store'");
    }
    CK_OK(ferry_synchronize());
    finish();
}

TEST_ALONE(a_block_that_the_pool_hands_out_again_has_no_past)
{
    start(0);
    for (int i = 0; i < 20; i++) {
        FERRY_AUTO ferry_array *array = NULL;
        ferry_stream *stream = i % 2 ? first : second;
        CK_OK(ferry_device_array_like(data, stream, &array));
        launch(i < 19 ? "store" : "count", array, "0:", stream);
        if (i % 3 == 0)
            CK_OK(ferry_stream_synchronize(stream));
    }
    CK_FAILS(ferry_synchronize(), FERRY_CUDA_API_ERROR, "an uninitialised value");
    finish();
}

/* With -1, which looks just like the poison. */
TEST_ALONE_LOOP(what_writes_an_element_defines_that_and_no_other, 4)
{
    start(0);
    FERRY_AUTO ferry_array *fresh = NULL;
    FERRY_AUTO ferry_array *copy = NULL;
    FERRY_AUTO ferry_array *source = NULL;
    CK_OK(ferry_device_array_like(data, NULL, &fresh));
    FERRY_AUTO ferry_array *even = part_of(fresh, "::2");
    if (_i == 0) {
        CK_OK(ferry_array_fill(even, FERRY_VALUE(-1), NULL));
    } else {
        const ferry_dtype *dtype = _i == 2 ? ferry_int8 : ferry_int32;
        CK_OK(_i == 3
                  ? ferry_full(FERRY_SHAPE(THREADS), FERRY_VALUE(-1), dtype, &source)
                  : ferry_device_full(FERRY_SHAPE(THREADS), FERRY_VALUE(-1), dtype, NULL, &source));
        CK_OK(ferry_array_assign(even, source, NULL));
    }
    CK_OK(ferry_device_zeros(FERRY_SHAPE(2 * THREADS), ferry_int32, NULL, &copy));
    CK_OK(ferry_copy_to_device(copy, fresh, NULL));
    launch("count", copy, "0:", NULL);
    CK_OK(ferry_synchronize());
    launch("count", copy, "1:", NULL);
    CK_FAILS(ferry_synchronize(), FERRY_CUDA_API_ERROR, "an uninitialised value");
    finish();
}
