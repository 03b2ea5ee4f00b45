/* Agents, their queues and pools, signals, and copies of raw memory. */
#include <math.h>
#include <pthread.h>

#include "tests/hsa/common.h"

enum {
    COUNT = 256,
    BYTES = COUNT * sizeof(int32_t)
};

static int property(const ferry_hsa_context *context, const char *name)
{
    int value = -1;
    CK_OK(ferry_hsa_agent_property(ferry_hsa_context_agent(context), name, &value));
    return value;
}

static ferry_memory *allocate(const ferry_hsa_context *context, unsigned flags)
{
    ferry_memory *memory = NULL;
    CK_OK(ferry_hsa_mempoolalloc(context, BYTES, flags, &memory));
    return memory;
}

TEST(the_cpu_comes_first_and_every_other_agent_runs_kernels)
{
    int dgpus = 0;
    CK_OK(ferry_hsa_dgpu_count(&dgpus));
    ck_assert_int_ge(dgpus, 1);
    ferry_hsa_agent *agent = NULL;
    for (int i = 0; i <= dgpus; i++) {
        ferry_hsa_context *context = NULL;
        CK_OK(ferry_hsa_agents(i, &agent));
        CK_OK(ferry_hsa_agent_create_context(agent, &context));
        ck_assert_ptr_eq(context, i == 0 ? cpu_context() : gpu_context(i - 1));
        ck_assert_ptr_eq(ferry_hsa_context_agent(context), agent);
        ck_assert_int_eq(ferry_hsa_agent_is_component(agent), i > 0);
        ck_assert_str_eq(ferry_hsa_agent_name(agent),
                         i == 0 ? "CPU" : ferry_device_name(ferry_hsa_agent_device(agent)));
    }
    CK_FAILS(ferry_hsa_agents(dgpus + 1, &agent), FERRY_INDEX_ERROR, "no agent");
    CK_FAILS(ferry_hsa_agents(-1, &agent), FERRY_INDEX_ERROR, "no agent -1");
}

TEST(wavebits_is_the_logarithm_of_the_wavefront)
{
    ck_assert_int_eq(property(gpu_context(0), "wavefront_size"), 32);
    ck_assert_int_eq(property(gpu_context(0), "wavebits"), 5);
    ck_assert_int_eq(property(gpu_context(0), "workgroup_max_size"), 1024);
    ck_assert_int_ge(property(gpu_context(0), "compute_unit_count"), 1);
    ck_assert_int_eq(property(cpu_context(), "wavebits"), 0);
    int value = 0;
    CK_FAILS(ferry_hsa_agent_property(ferry_hsa_context_agent(cpu_context()), "colour", &value),
             FERRY_ATTRIBUTE_ERROR, "colour");
}

static void *feed_queue(void *queue)
{
    FERRY_AUTO ferry_memory *memory = allocate(NULL, 0);
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    int32_t found[COUNT];
    CK_OK(
        ferry_hsa_async_host_to_dGPU(NULL, NULL, memory, ferry_array_data(numbers), BYTES, queue));
    CK_OK(ferry_hsa_async_dGPU_to_host(NULL, NULL, found, memory, BYTES, queue));
    expect_range(found, 0, COUNT);
    return NULL;
}

TEST_LOOP(a_queue_takes_work_from_one_thread_or_from_several, 2)
{
    FERRY_AUTO ferry_stream *queue = NULL;
    CK_OK(ferry_hsa_agent_create_queue(ferry_hsa_context_agent(gpu_context(0)), 32, &queue));
    pthread_t threads[3];
    for (int i = 0; i < 3 * _i; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, feed_queue, queue), 0);
    feed_queue(queue);
    for (int i = 0; i < 3 * _i; i++)
        pthread_join(threads[i], NULL);
}

TEST(a_queue_needs_a_dgpu_and_a_size_within_its_limit)
{
    ferry_stream *queue = NULL;
    const ferry_hsa_agent *gpu = ferry_hsa_context_agent(gpu_context(0));
    int too_many = property(gpu_context(0), "queue_max_size") + 1;
    CK_FAILS(ferry_hsa_agent_create_queue(gpu, too_many, &queue), FERRY_VALUE_ERROR, "size");
    CK_FAILS(ferry_hsa_agent_create_queue(gpu, 0, &queue), FERRY_VALUE_ERROR, "size 0");
    CK_FAILS(ferry_hsa_agent_create_queue(ferry_hsa_context_agent(cpu_context()), 32, &queue),
             FERRY_HSA_DRIVER_ERROR, "CPU");
}

/* The CPU's coarse and fine pools, then the dGPU's. */
TEST_LOOP(each_pool_says_what_it_is_and_holds_data, 4)
{
    bool on_gpu = _i >= 2;
    bool fine = _i % 2;
    const ferry_hsa_context *context = on_gpu ? gpu_context(0) : cpu_context();
    const ferry_hsa_mempool *pool = ferry_hsa_agent_mempool(ferry_hsa_context_agent(context), fine);
    ck_assert_ptr_null(ferry_hsa_agent_mempool(ferry_hsa_context_agent(context), 2));
    ck_assert_int_eq(ferry_hsa_mempool_supports(pool, FERRY_HSA_FINE_GRAINED), fine);
    ck_assert_int_eq(ferry_hsa_mempool_supports(pool, FERRY_HSA_COARSE_GRAINED), !fine);
    ck_assert_int_eq(ferry_hsa_mempool_supports(pool, FERRY_HSA_KERNARG), fine && !on_gpu);
    size_t size = 0;
    CK_OK(ferry_hsa_mempool_size(pool, &size));
    ck_assert_uint_gt(size, BYTES);

    FERRY_AUTO ferry_memory *memory = NULL;
    FERRY_AUTO ferry_array *numbers = host_range(5, COUNT);
    int32_t found[COUNT];
    CK_OK(ferry_hsa_mempool_allocate(pool, BYTES, &memory));
    CK_OK(ferry_hsa_allow_access_to(memory, ferry_hsa_context_agent(gpu_context(0))));
    CK_OK(ferry_hsa_host_to_dGPU(context, memory, ferry_array_data(numbers), BYTES));
    CK_OK(ferry_hsa_dGPU_to_host(context, found, memory, BYTES));
    expect_range(found, 5, COUNT);
    ck_assert_int_eq(ferry_hsa_mempool_supports(pool, FERRY_HSA_HOST_ACCESSIBLE), fine || !on_gpu);
    if (fine || !on_gpu)
        expect_range(ferry_host_pointer(memory), 5, COUNT);
}

TEST(an_allocation_takes_the_first_pool_that_fits)
{
    FERRY_AUTO ferry_memory *coarse = allocate(NULL, 0);
    FERRY_AUTO ferry_memory *fine = allocate(NULL, FERRY_HSA_FINE_GRAINED);
    FERRY_AUTO ferry_memory *reachable = NULL;
    FERRY_AUTO ferry_memory *host = NULL;
    CK_OK(ferry_hsa_memalloc(NULL, BYTES, FERRY_HSA_HOST_ACCESSIBLE, &reachable));
    CK_OK(ferry_hsa_memhostalloc(BYTES, 0, &host));
    ck_assert_int_eq(ferry_memory_get_kind(coarse), FERRY_MEMORY_DEVICE);
    ck_assert_int_eq(ferry_memory_get_kind(fine), FERRY_MEMORY_MANAGED);
    ck_assert_int_eq(ferry_memory_get_kind(reachable), FERRY_MEMORY_MANAGED);
    ck_assert_int_eq(ferry_memory_get_kind(host), FERRY_MEMORY_MAPPED);

    const ferry_hsa_agent *cpu = ferry_hsa_context_agent(cpu_context());
    CK_OK(ferry_hsa_allow_access_to(fine, cpu));
    CK_FAILS(ferry_hsa_allow_access_to(coarse, cpu), FERRY_HSA_DRIVER_ERROR, "cannot reach");
    CK_FAILS(ferry_hsa_memalloc(NULL, 1, FERRY_HSA_KERNARG, &host), FERRY_VALUE_ERROR, "no pool");
}

TEST(host_to_dgpu_to_dgpu_to_host)
{
    FERRY_AUTO ferry_memory *first = allocate(NULL, 0);
    FERRY_AUTO ferry_memory *second = allocate(NULL, 0);
    FERRY_AUTO ferry_array *numbers = host_range(-9, COUNT);
    int32_t found[COUNT];
    CK_OK(ferry_hsa_host_to_dGPU(gpu_context(0), first, ferry_array_data(numbers), BYTES));
    CK_OK(ferry_hsa_dGPU_to_dGPU(gpu_context(0), second, first, BYTES));
    CK_OK(ferry_hsa_dGPU_to_host(gpu_context(0), found, second, BYTES));
    expect_range(found, -9, COUNT);
    CK_FAILS(ferry_hsa_dGPU_to_dGPU(NULL, second, first, (size_t)-1), FERRY_VALUE_ERROR, "");
}

TEST(a_signal_tells_when_asynchronous_copies_between_pools_are_done)
{
    const ferry_hsa_context *cpu = cpu_context();
    const ferry_hsa_context *gpu = gpu_context(0);
    FERRY_AUTO ferry_stream *up = new_stream(gpu);
    FERRY_AUTO ferry_stream *down = new_stream(gpu);
    FERRY_AUTO ferry_memory *source = allocate(cpu, 0);
    FERRY_AUTO ferry_memory *device = allocate(gpu, 0);
    FERRY_AUTO ferry_memory *result = allocate(cpu, FERRY_HSA_FINE_GRAINED);
    FERRY_AUTO ferry_hsa_signal *uploaded = NULL;
    FERRY_AUTO ferry_hsa_signal *done = NULL;
    for (int i = 0; i < COUNT; i++)
        ((int32_t *)ferry_host_pointer(source))[i] = 1000 + i;

    test_delay(up);
    CK_OK(ferry_hsa_async_dGPU_to_dGPU(gpu, cpu, device, source, BYTES, up));
    CK_OK(ferry_hsa_stream_last_signal(up, &uploaded));
    CK_OK(ferry_hsa_insert_barrier(down, uploaded));
    CK_OK(ferry_hsa_async_dGPU_to_host(cpu, gpu, ferry_host_pointer(result), device, BYTES, down));
    CK_OK(ferry_hsa_stream_last_signal(down, &done));

    bool changed = false;
    CK_OK(ferry_hsa_signal_wait_until_ne_one(done, INFINITY, &changed));
    ck_assert(changed);
    expect_range(ferry_host_pointer(result), 1000, COUNT);
}

TEST(a_signal_falls_once_for_each_piece_of_work)
{
    FERRY_AUTO ferry_stream *stream = new_stream(NULL);
    FERRY_AUTO ferry_hsa_signal *signal = NULL;
    int64_t value = 0;
    CK_OK(ferry_hsa_create_signal(3, &signal));
    CK_OK(ferry_hsa_stream_add_signal(stream, signal));
    CK_OK(ferry_hsa_stream_add_signal(stream, signal));
    CK_FAILS(ferry_hsa_insert_barrier(stream, signal), FERRY_VALUE_ERROR, "only to 1");
    CK_OK(ferry_stream_synchronize(stream));
    CK_OK(ferry_hsa_signal_load(signal, &value));
    ck_assert_int_eq(value, 1);

    bool changed = true;
    CK_OK(ferry_hsa_signal_wait_until_ne_one(signal, 0.001, &changed));
    ck_assert(!changed);
    CK_FAILS(ferry_hsa_signal_wait_until_ne_one(signal, NAN, NULL), FERRY_VALUE_ERROR, "timeout");
    CK_OK(ferry_hsa_signal_store(signal, -4));
    CK_FAILS(ferry_hsa_signal_wait_until_ne_one(signal, 1, NULL), FERRY_HSA_DRIVER_ERROR, "-4");
}

TEST_ALONE(each_dgpu_has_a_context_that_its_copies_must_name)
{
    test_use_cpu_devices(2);
    const ferry_hsa_context *cpu = cpu_context();
    const ferry_hsa_context *gpu[] = {gpu_context(0), gpu_context(1)};
    ferry_hsa_context *current = NULL;
    CK_OK(ferry_select_device(1));
    CK_OK(ferry_hsa_get_context(&current));
    ck_assert(current == gpu[1] && current != gpu[0]);

    FERRY_AUTO ferry_memory *here = allocate(gpu[0], 0);
    FERRY_AUTO ferry_memory *there = allocate(gpu[1], 0);
    FERRY_AUTO ferry_stream *stream = new_stream(gpu[0]);
    FERRY_AUTO ferry_array *numbers = host_range(0, COUNT);
    void *data = ferry_array_data(numbers);
    const ferry_status mismatch = FERRY_HSA_CONTEXT_MISMATCH_ERROR;
    CK_FAILS(ferry_hsa_host_to_dGPU(gpu[1], here, data, BYTES), mismatch, "dst belongs to dGPU 0");
    CK_FAILS(ferry_hsa_dGPU_to_host(cpu, data, there, BYTES), mismatch, "context is of the CPU");
    CK_FAILS(ferry_hsa_dGPU_to_dGPU(gpu[1], here, here, BYTES), mismatch, "dGPU 1");
    CK_FAILS(ferry_hsa_async_host_to_dGPU(gpu[0], gpu[0], here, data, BYTES, stream), mismatch,
             "src belongs to the CPU");
    CK_FAILS(ferry_hsa_async_dGPU_to_host(cpu, gpu[1], data, there, BYTES, stream), mismatch,
             "the stream belongs to dGPU 0");
    CK_FAILS(ferry_hsa_async_dGPU_to_dGPU(gpu[0], gpu[1], there, here, BYTES, stream), mismatch,
             "dst");
    CK_FAILS(ferry_hsa_async_dGPU_to_dGPU(gpu[1], gpu[0], there, here, BYTES, NULL),
             FERRY_TYPE_ERROR, "stream is NULL");

    int32_t found[COUNT];
    CK_OK(ferry_hsa_allow_access_to(here, ferry_hsa_context_agent(gpu[1])));
    CK_OK(ferry_hsa_async_host_to_dGPU(gpu[0], cpu, here, data, BYTES, stream));
    CK_OK(ferry_hsa_async_dGPU_to_dGPU(gpu[1], gpu[0], there, here, BYTES, stream));
    CK_OK(ferry_hsa_implicit_sync());
    CK_OK(ferry_hsa_dGPU_to_host(gpu[1], found, there, BYTES));
    expect_range(found, 0, COUNT);
}
