/* Back ends, devices and contexts. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/common.h"

TEST(a_back_end_is_available_and_says_why)
{
    ck_assert(ferry_is_available());
    ck_assert_str_eq(ferry_backend_name(), test_on_gpu() ? "cuda" : "cpu");
    ck_assert_str_ne(ferry_backend_reason(), "");
    ck_assert_int_eq(ferry_cuda_error() == NULL, test_on_gpu());
    int major;
    int minor;
    CK_OK(ferry_driver_get_version(&major, &minor));
    ck_assert_int_ge(major, 12);
}

TEST_ALONE(without_a_driver_the_cpu_is_chosen)
{
    unsetenv("FERRY_BACKEND");
    setenv("FERRY_CUDA_DRIVER", "libferry-no-such-driver.so", 1);
    CK_FAILS(ferry_select_backend("cuda"), FERRY_CUDA_SUPPORT_ERROR, "ferry_select_backend: ");
    ck_assert_str_eq(ferry_backend_name(), "cpu");
    ck_assert_str_eq(ferry_cuda_error(), ferry_backend_reason());
}

TEST_ALONE(asking_for_cuda_without_a_driver_is_an_error_for_good)
{
    setenv("FERRY_BACKEND", "cuda", 1);
    setenv("FERRY_CUDA_DRIVER", "libferry-no-such-driver.so", 1);
    ck_assert(!ferry_is_available());
    ck_assert_str_eq(ferry_backend_name(), "none");
    ck_assert_ptr_nonnull(ferry_cuda_error());
    setenv("FERRY_BACKEND", "cpu", 1);
    ferry_memory *memory = NULL;
    CK_FAILS(ferry_memalloc(NULL, 4, &memory), FERRY_CUDA_SUPPORT_ERROR, ferry_backend_reason());
    ck_assert_ptr_null(memory);
    CK_OK(ferry_select_backend("cpu"));
    CK_OK(ferry_synchronize());
}

TEST_ALONE(a_call_chooses_the_back_end_ahead_of_the_environment)
{
    setenv("FERRY_BACKEND", "cuda", 1);
    CK_FAILS(ferry_select_backend("rocm"), FERRY_VALUE_ERROR, "\"rocm\"");
    CK_OK(ferry_select_backend("cpu"));
    CK_OK(ferry_select_backend("cpu"));
    ck_assert_str_eq(ferry_cuda_error(), "CUDA is disabled by ferry_select_backend()");
    CK_FAILS(ferry_select_backend("cuda"), FERRY_RUNTIME_ERROR, "already started");
}

static const char *const bad_settings[][2] = {
    {"FERRY_BACKEND", "gpu"},   {"FERRY_CPU_DEVICES", "0"},  {"FERRY_CPU_DEVICES", "65"},
    {"FERRY_CPU_MEMORY", "-1"}, {"FERRY_CPU_MEMORY", "4MB"}, {"FERRY_CPU_MEMORY", "99999999999G"},
    {"FERRY_CHECK", "yes"},
};

TEST_ALONE_LOOP(a_bad_setting_is_named, sizeof bad_settings / sizeof *bad_settings)
{
    use_cpu_with(bad_settings[_i][0], bad_settings[_i][1]);
    CK_FAILS(ferry_synchronize(), FERRY_VALUE_ERROR, bad_settings[_i][0]);
    CK_FAILS(ferry_synchronize(), FERRY_VALUE_ERROR, bad_settings[_i][1]);
}

TEST(each_device_describes_itself)
{
    int count;
    ferry_device *device;
    CK_OK(ferry_get_device_count(&count));
    ck_assert_int_ge(count, 1);
    for (int id = 0; id < count; id++) {
        CK_OK(ferry_get_device(id, &device));
        ck_assert_int_eq(ferry_device_id(device), id);
        ck_assert_str_ne(ferry_device_name(device), "");

        const char *uuid = ferry_device_uuid(device);
        const char *shape = "GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
        ck_assert_uint_eq(strlen(uuid), strlen(shape));
        for (size_t i = 0; shape[i]; i++)
            ck_assert(shape[i] == 'x' ? strchr("0123456789abcdef", uuid[i]) != NULL
                                      : uuid[i] == shape[i]);
        ferry_device *same;
        CK_OK(ferry_device_from_identity(uuid, &same));
        ck_assert_ptr_eq(same, device);

        int major;
        int minor;
        int value;
        CK_OK(ferry_device_compute_capability(device, &major, &minor));
        ck_assert_int_ge(10 * major + minor, 53); /* it has float16 */
        CK_OK(ferry_device_attribute(device, "COMPUTE_CAPABILITY_MAJOR", &value));
        ck_assert_int_eq(value, major);
        CK_OK(ferry_device_attribute(device, "WARP_SIZE", &value));
        ck_assert_int_eq(value, 32);
        CK_FAILS(ferry_device_attribute(device, "COLOUR", &value), FERRY_ATTRIBUTE_ERROR, "COLOUR");
    }
    CK_FAILS(ferry_get_device(count, &device), FERRY_INDEX_ERROR, "no device");
    CK_FAILS(ferry_select_device(-1), FERRY_INDEX_ERROR, "no device -1");
    CK_FAILS(ferry_device_from_identity("GPU-0", &device), FERRY_RUNTIME_ERROR, "GPU-0");
}

TEST(the_wrong_kind_of_object_is_named)
{
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    ferry_memory *memory = NULL;
    uint64_t stranger[8] = {0};
    CK_FAILS(ferry_memalloc((ferry_context *)stream, 4, &memory), FERRY_TYPE_ERROR,
             "ferry_memalloc: context must be a context, not a stream");
    CK_FAILS(ferry_memory_view(NULL, 0, 0, &memory), FERRY_TYPE_ERROR, "must be memory, not NULL");
    CK_FAILS(ferry_stream_synchronize((ferry_stream *)stranger), FERRY_TYPE_ERROR,
             "not a ferry object");
    CK_FAILS(ferry_memalloc(NULL, 4, NULL), FERRY_TYPE_ERROR, "out is NULL");
    ck_assert_ptr_null(memory);
    ck_assert_int_eq(ferry_device_id((ferry_device *)stream), -1);
    ck_assert_ptr_null(ferry_context_device((ferry_context *)stream));
}

static int current_id(void)
{
    ferry_device *device;
    CK_OK(ferry_get_current_device(&device));
    return ferry_device_id(device);
}

static void *report_current_id(void *id)
{
    *(int *)id = current_id();
    CK_OK(ferry_select_device(2));
    return NULL;
}

static ferry_context *context_of(int id)
{
    ferry_device *device;
    ferry_context *context;
    CK_OK(ferry_get_device(id, &device));
    CK_OK(ferry_device_get_primary_context(device, &context));
    return context;
}

TEST_ALONE(each_thread_has_its_own_stack_of_contexts)
{
    use_cpu_with("FERRY_CPU_DEVICES", "3");
    ck_assert_int_eq(current_id(), 0);
    CK_OK(ferry_select_device(1));
    FERRY_AUTO ferry_context *third = context_of(2);
    ck_assert_int_eq(current_id(), 1);
    CK_OK(ferry_context_push(third));
    ck_assert_int_eq(current_id(), 2);
    ck_assert_int_eq(ferry_device_id(ferry_context_device(NULL)), 2);
    CK_OK(ferry_context_pop(third));
    CK_FAILS(ferry_context_pop(third), FERRY_RUNTIME_ERROR, "not on top");

    int elsewhere = -1;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, report_current_id, &elsewhere), 0);
    pthread_join(thread, NULL);
    ck_assert_int_eq(elsewhere, 0);
    ck_assert_int_eq(current_id(), 1);
}

TEST(selecting_again_does_not_deepen_the_stack)
{
    FERRY_AUTO ferry_context *context = context_of(0);
    for (int i = 0; i < 100; i++)
        CK_OK(ferry_select_device(0));
    for (int depth = 1; depth < 32; depth++)
        CK_OK(ferry_context_push(context));
    CK_FAILS(ferry_context_push(context), FERRY_RUNTIME_ERROR, "32");
    for (int depth = 0; depth < 32; depth++)
        CK_OK(ferry_context_pop(context));
    CK_FAILS(ferry_context_pop(context), FERRY_RUNTIME_ERROR, "not on top");
}

TEST_ALONE(objects_of_another_device_are_refused)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    FERRY_AUTO ferry_context *first = context_of(0);
    FERRY_AUTO ferry_event *event = NULL;
    FERRY_AUTO ferry_event *other_event = NULL;
    CK_OK(ferry_event_create(NULL, 0, &event));
    CK_OK(ferry_select_device(1));
    CK_OK(ferry_event_create(NULL, 0, &other_event));
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    FERRY_AUTO ferry_memory *memory = NULL;
    float milliseconds;
    CK_FAILS(ferry_memalloc_async(first, 4, 0, stream, &memory), FERRY_VALUE_ERROR,
             "stream belongs to device 1");
    CK_FAILS(ferry_event_record(event, stream), FERRY_VALUE_ERROR, "device 0");
    CK_FAILS(ferry_event_elapsed_time(event, other_event, &milliseconds), FERRY_VALUE_ERROR,
             "devices 0 and 1");

    CK_OK(ferry_select_device(0));
    CK_OK(ferry_memalloc_async(NULL, 4, 0, stream, &memory));
    ck_assert_ptr_eq(ferry_memory_context(memory), ferry_stream_context(stream));
}

TEST_ALONE(peers_are_other_devices)
{
    use_cpu_with("FERRY_CPU_DEVICES", "2");
    FERRY_AUTO ferry_context *first = context_of(0);
    FERRY_AUTO ferry_context *second = context_of(1);
    bool possible;
    CK_OK(ferry_context_can_access_peer(first, ferry_context_device(second), &possible));
    ck_assert(possible);
    CK_OK(ferry_context_enable_peer_access(first, second, 0));
    CK_OK(ferry_context_enable_peer_access(first, second, 0));
    CK_FAILS(ferry_context_enable_peer_access(first, second, 1), FERRY_VALUE_ERROR, "flags");
    CK_FAILS(ferry_context_enable_peer_access(first, first, 0), FERRY_CUDA_API_ERROR, "peer");
}

TEST_ALONE(closing_leaves_held_objects_valid)
{
    ferry_device *device;
    CK_OK(ferry_get_device(0, &device));
    ck_assert(!ferry_device_is_open(device));
    CK_OK(ferry_select_device(0));
    ferry_memory *memory = new_device_memory(16);
    CK_OK(ferry_device_memset(memory, 7, 16, NULL));
    CK_OK(ferry_close());
    ck_assert(ferry_device_is_open(device));
    ck_assert_int_eq(first_byte(memory), 7);
    ferry_release(memory);
    ck_assert(!ferry_device_is_open(device));

    FERRY_AUTO ferry_memory *again = new_device_memory(16);
    CK_OK(ferry_device_memset(again, 9, 16, NULL));
    ck_assert_int_eq(first_byte(again), 9);
}

TEST(work_goes_on_while_the_profiler_is_switched)
{
    FERRY_AUTO ferry_memory *memory = new_device_memory(16);
    CK_OK(ferry_profile_start());
    CK_OK(ferry_device_memset(memory, 3, 16, NULL));
    CK_OK(ferry_profile_stop());
    ck_assert_int_eq(first_byte(memory), 3);
}

static bool child_is_refused(ferry_memory *memory, ferry_stream *stream)
{
    int count;
    bool refused = ferry_get_device_count(&count) == FERRY_CUDA_DRIVER_ERROR &&
                   ferry_device_memset(memory, 0, 16, stream) == FERRY_CUDA_DRIVER_ERROR &&
                   ferry_stream_synchronize(stream) == FERRY_CUDA_DRIVER_ERROR &&
                   strstr(ferry_last_error(), "forked") && !ferry_is_available() &&
                   strstr(ferry_backend_reason(), "forked");
    ferry_release(memory);
    ferry_release(stream);
    return refused;
}

TEST_ALONE(a_child_forked_with_work_in_flight_gets_a_named_error)
{
    FERRY_AUTO ferry_memory *memory = new_device_memory(16);
    FERRY_AUTO ferry_stream *stream = new_stream(0);
    test_gate *gate = test_gate_close(stream);
    CK_OK(ferry_device_memset(memory, 5, 16, stream));
    pid_t child = fork();
    if (child == 0)
        _exit(child_is_refused(memory, stream) ? 0 : 1);
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    test_gate_open(gate);
    ck_assert_int_eq(first_byte(memory), 5);
}

TEST_ALONE(a_process_exits_with_work_in_flight)
{
    pid_t child = fork();
    if (child == 0) {
        static ferry_memory *memory;
        static ferry_stream *stream;
        memory = new_device_memory(16 * MIB);
        stream = new_stream(0);
        for (int i = 0; i < 200; i++)
            CK_OK(ferry_device_memset(memory, i, 16 * MIB, stream));
        exit(42);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), 42);
}
