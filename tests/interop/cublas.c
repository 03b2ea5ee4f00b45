/* One program that uses the CUDA runtime, cuBLAS and ferry, on each other's memory and streams. */
#include <stdio.h>
#include <stdlib.h>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <ferry.h>

#define EXPECT(condition) expect((condition), #condition)

static void expect(bool holds, const char *text)
{
    if (holds)
        return;
    fprintf(stderr, "failed: %s\n%s\n", text, ferry_last_error());
    exit(EXIT_FAILURE);
}

static void free_with_runtime(void *pointer)
{
    EXPECT(cudaFree(pointer) == cudaSuccess);
}

/* y = 10 x + y, with x from ferry and y from the runtime, all on `stream`. */
static void axpy_on(ferry_stream *stream, cublasHandle_t blas)
{
    float numbers[] = {1, 2, 3, 4};
    const float ten = 10;
    void *pointer = NULL;
    FERRY_AUTO ferry_memory *foreign = NULL;
    FERRY_AUTO ferry_array *x = NULL;
    FERRY_AUTO ferry_array *y = NULL;
    FERRY_AUTO ferry_array *reversed = NULL;
    EXPECT(cudaMalloc(&pointer, sizeof numbers) == cudaSuccess);
    EXPECT(!ferry_memory_from_pointer(NULL, pointer, sizeof numbers, free_with_runtime, pointer,
                                      &foreign));
    EXPECT(
        !ferry_array_from_memory(foreign, 0, ferry_float32, FERRY_SHAPE(4), NULL, 0, stream, &y));
    EXPECT(!ferry_upload(FERRY_C_ARRAY(numbers), stream, &x));
    EXPECT(!ferry_array_index(x, "::-1", &reversed));
    EXPECT(!ferry_copy_to_device(y, reversed, NULL));

    ferry_memory *memory = ferry_array_memory(x);
    EXPECT(!ferry_memory_record_stream(memory, stream));
    EXPECT(cublasSetStream(blas, ferry_stream_handle(stream)) == CUBLAS_STATUS_SUCCESS);
    EXPECT(cublasSaxpy(blas, 4, &ten, ferry_device_pointer(memory), 1, pointer, 1) ==
           CUBLAS_STATUS_SUCCESS);

    EXPECT(!ferry_download(y, numbers, sizeof numbers, NULL));
    EXPECT(numbers[0] == 14 && numbers[1] == 23 && numbers[2] == 32 && numbers[3] == 41);
}

int main(void)
{
    cublasHandle_t blas = NULL;
    cudaStream_t handle = NULL;
    ferry_stream *own = NULL;
    ferry_stream *borrowed = NULL;
    EXPECT(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS);
    EXPECT(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking) == cudaSuccess);
    EXPECT(!ferry_stream_create(NULL, FERRY_STREAM_NON_BLOCKING, &own));
    EXPECT(!ferry_external_stream(NULL, handle, &borrowed));
    axpy_on(own, blas);
    axpy_on(borrowed, blas);
    ferry_release(own);
    ferry_release(borrowed);

    /* Closing ferry does not take the context from under the others. */
    EXPECT(!ferry_close());
    EXPECT(cudaStreamSynchronize(handle) == cudaSuccess);
    EXPECT(cudaStreamDestroy(handle) == cudaSuccess);
    EXPECT(cublasDestroy(blas) == CUBLAS_STATUS_SUCCESS);
    puts("shared");
    return EXIT_SUCCESS;
}
