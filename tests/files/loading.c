/* How a load reads: in pieces, on many threads, from pipes, and from files that change. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "array/file/input.h"
#include "base/file.h"
#include "tests/files/support.h"

KEEPING_TEST_LOOP(files_of_any_size_are_loaded_by_any_number_of_threads, 2 * LOADERS)
{
    static const int64_t counts[] = {0, 1, 40959, 40960, 70001, 524289, 4500003};
    const char *path = test_temp_path("sized.npy");
    ferry_array *all = counting(ferry_int32, FERRY_SHAPE(4500003));
    CK_OK(ferry_set_num_threads(_i / LOADERS));
    for (size_t i = 0; i < FY_COUNT(counts); i++) {
        ferry_array *part = ARRAY(ferry_array_getitem, all, FERRY_KEY(FERRY_RANGE(0, counts[i])));
        unlink(path);
        CK_OK(ferry_npy_save(path, part));
        CK_EQUAL(ARRAY(readers[_i % LOADERS], path), part);
    }
    CK_OK(ferry_set_num_threads(0));
}

KEEPING_TEST(a_load_to_the_device_is_bound_to_its_stream_and_keeps_the_file_s_order)
{
    const char *path = test_temp_path("fortran.npy");
    ferry_array *host = transposed(counting(ferry_float32, FERRY_SHAPE(300, 400)));
    ferry_stream *stream = new_stream(FERRY_STREAM_NON_BLOCKING);
    CK_OK(ferry_npy_save(path, host));

    /* The pool may give the load this block, which the stream has yet to fill. */
    ferry_array *earlier, *out;
    CK_OK(ferry_device_array_like(host, stream, &earlier));
    test_delay(stream);
    CK_OK(ferry_array_fill(earlier, FERRY_VALUE(-1), NULL));
    ferry_release(earlier);
    ferry_array *loaded = ARRAY(ferry_npy_load_to_device, path, stream);

    ck_assert_ptr_eq(ferry_array_stream(loaded), stream);
    ck_assert_int_eq(ferry_memory_get_kind(ferry_array_memory(loaded)), FERRY_MEMORY_DEVICE);
    CK_LAYOUT(loaded, "(400, 300) (4, 1600)");
    CK_EQUAL(loaded, host);
    CK_FAILS(ferry_npy_load_to_device(path, (ferry_stream *)host, &out), FERRY_TYPE_ERROR,
             "stream");
}

typedef struct feeder {
    const char *fifo, *bytes;
    size_t size;
    pthread_t thread;
} feeder;

static void *feed(void *state)
{
    const feeder *self = state;
    FILE *file = fopen(self->fifo, "wb");
    ck_assert_uint_eq(fwrite(self->bytes, 1, self->size, file), self->size);
    fclose(file);
    return NULL;
}

/* Loads the bytes of a file, less the last `missing`, as they come through a FIFO. */
static ferry_status load_from_fifo(int loader, const char *path, size_t missing, ferry_array **out)
{
    feeder self = {.fifo = new_fifo()};
    self.bytes = bytes_of(path, &self.size);
    self.size -= missing;
    ck_assert_int_eq(pthread_create(&self.thread, NULL, feed, &self), 0);
    ferry_status status = readers[loader](self.fifo, out);
    pthread_join(self.thread, NULL);
    unlink(self.fifo);
    return status;
}

/* Each item is a byte and then big-endian words, so that no power of two lies between items. */
KEEPING_TEST_LOOP(the_other_byte_order_is_converted_across_pieces, 3 * LOADERS)
{
    const int words = (const int[]){1, 100000, 600000}[_i / LOADERS], count = 1200000 / words;
    const size_t itemsize = 1 + 4 * (size_t)words, size = itemsize * (size_t)count;
    char spec[64], header[200], *stored = calloc(size, 1), *native = calloc(size, 1);
    for (uint32_t n = 0; n < 1200000; n++) {
        size_t at = n / (size_t)words * itemsize + 1 + n % (size_t)words * 4;
        memcpy(native + at, &n, sizeof n);
        memcpy(stored + at, &(uint32_t){__builtin_bswap32(n)}, sizeof n);
    }
    snprintf(spec, sizeof spec, "[('a', 'u1'), ('b', '<u4', (%d,))]", words);
    ferry_array *expected =
        ARRAY(ferry_array_wrap, native, parsed("u1"), FERRY_SHAPE((int64_t)size), NULL, 0);
    *strchr(spec, '<') = '>';
    snprintf(header, sizeof header, HEADER("%s", "(%d,)"), spec, count);

    const char *path = npy_file(header, stored, size);
    CK_EQUAL(ARRAY(ferry_array_view, ARRAY(readers[_i % LOADERS], path), ferry_uint8), expected);
    ferry_array *piped = ARRAY(load_from_fifo, _i % LOADERS, path, 0);
    CK_EQUAL(ARRAY(ferry_array_view, piped, ferry_uint8), expected);
    CK_FAILS(load_from_fifo(_i % LOADERS, path, 1, &piped), FERRY_VALUE_ERROR, "cut off");
    free(stored);
    free(native);
}

/* Between the header and the data, where no public call can be made to pause for certain. */
KEEPING_TEST_LOOP(a_file_that_shrinks_during_a_load_is_refused, LOADERS)
{
    const char *path = test_temp_path("shrinking.npy");
    ferry_array *host = counting(ferry_int64, FERRY_SHAPE(2500000));
    ferry_array *device = ARRAY(ferry_device_array_like, host, NULL);
    CK_OK(ferry_npy_save(path, host));
    FY_AUTO_CLOSE int file = open(path, O_RDONLY);
    FY_AUTO_HEADER fy_npy_header header = {0};
    fy_input input;
    CK_OK(fy_input_from_file(file, &input));
    CK_OK(fy_input_read_header(&input, &header));
    fy_file_part part = fy_input_data_part(&input, &header);
    ck_assert_int_eq(truncate(path, 10000000), 0);

    CK_FAILS(_i == TO_HOST
                 ? fy_transfer_read(ferry_array_memory(ARRAY(ferry_host_array_like, host)), &part)
                 : fy_transfer_upload(ferry_array_memory(device), &part, NULL),
             FERRY_VALUE_ERROR, "shrank to under 20000128 bytes");
    CK_OK(ferry_copy_to_device(device, host, NULL));
    CK_EQUAL(device, host);
}

static size_t peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * FY_KIB;
}

/* The CPU device's memory counts as the process's, so the array itself is expected once. */
TEST_ALONE(neither_a_load_nor_a_save_holds_the_array_on_the_host)
{
#if defined __SANITIZE_THREAD__ || defined __SANITIZE_ADDRESS__
    test_skip("a sanitizer's own memory would be counted");
#endif
    test_use_cpu_devices(1);
    const size_t size = 128 * FY_MIB;
    const char *path = npy_file(HEADER("'|u1'", "(134217728,)"), "", 0);
    ck_assert_int_eq(truncate(path, (off_t)size + 128), 0);
    size_t before = peak_bytes();
    CK_OK(ferry_npy_save("/dev/null", ARRAY(readers[TO_DEVICE], path)));
    ck_assert_uint_lt(peak_bytes() - before, size + size / 2);
    release_kept();
}

static void ignore(int signal)
{
    (void)signal;
}

typedef struct waiter {
    const char *fifo;
    int call;
    ferry_status status;
} waiter;

static void *wait_at_fifo(void *state)
{
    waiter *self = state;
    FERRY_AUTO ferry_array *array = NULL;
    char *text = NULL;
    size_t size;
    if (self->call < LOADERS)
        self->status = readers[self->call](self->fifo, &array);
    else if (self->call == LOADERS)
        self->status = fy_read_file(self->fifo, FY_MIB, &text, &size);
    else if ((self->status = ferry_arange(0, 3, 1, ferry_int8, &array)) == FERRY_OK)
        self->status = ferry_npy_save(self->fifo, array);
    free(text);
    return NULL;
}

static void interrupt(pthread_t thread)
{
    for (int i = 0; i < 20; i++) {
        pthread_kill(thread, SIGUSR1);
        usleep(1000);
    }
}

TEST_ALONE_LOOP(a_signal_does_not_end_the_wait_for_a_fifo, LOADERS + 2)
{
    char bytes[128];
    size_t size = npy_bytes(bytes, HEADER("'|u1'", "(3,)"), "abc", 3);
    waiter self = {new_fifo(), _i, FERRY_RUNTIME_ERROR};
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    ck_assert_int_eq(pthread_create(&thread, NULL, wait_at_fifo, &self), 0);
    interrupt(thread);
    ck_assert_msg(_i > LOADERS || pthread_tryjoin_np(thread, NULL) != 0, "it gave up");
    int file = open(self.fifo, _i > LOADERS ? O_RDONLY | O_NONBLOCK : O_WRONLY);
    if (_i <= LOADERS) {
        interrupt(thread);
        ck_assert_int_eq(write(file, bytes, size), (ssize_t)size);
        close(file);
    }
    pthread_join(thread, NULL);
    ck_assert_int_eq(self.status, FERRY_OK);
}
