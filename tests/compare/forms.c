/* One launch with a rarer form of argument: `forms FILE FORM NUMBER`.
 * The number is a part of it. */
#include <ferry.h>
#include <stdlib.h>
#include <string.h>

/* It has no types, as CUDA C has none, and does nothing. */
static const char plain_ptx[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry plain(.param .u64 a, .param .u32 b, .param .align 8 .b8 c[16]) { ret; }\n";

static ferry_status plain(const char *form, int number)
{
    FERRY_AUTO ferry_module *module = NULL;
    FERRY_AUTO ferry_function *function = NULL;
    FERRY_AUTO ferry_array *bytes = NULL;
    uint8_t numbers[] = {1, 2, strcmp(form, "plain-memory") == 0 ? (uint8_t)number : 0};
    FERRY_TRY(ferry_create_module_image(NULL, plain_ptx, strlen(plain_ptx), &module));
    FERRY_TRY(ferry_module_get_function(module, "plain", &function));
    FERRY_TRY(ferry_upload(numbers, ferry_uint8, FERRY_SHAPE(3), NULL, &bytes));
    void *address = ferry_array_device_pointer(bytes);
    uint64_t words[] = {(uintptr_t)address, strcmp(form, "plain-struct") == 0 ? number : 0};
    void *first = strcmp(form, "plain-null") == 0 ? NULL : address;
    return FERRY_LAUNCH(function, FERRY_GRID(1, 1, .shared = number == 64 ? 64 : 0), first, 7,
                        ferry_arg_bytes(words, sizeof words));
}

/* A reversed, transposed and gapped view, whose element [1, 2] is the number. */
static ferry_status strided(const ferry_kernel *kernel, int number)
{
    FERRY_AUTO ferry_array *view = NULL;
    FERRY_TRY(ferry_device_zeros(FERRY_SHAPE(4, 6), ferry_int32, NULL, &view));
    FERRY_TRY(FERRY_REPLACE(view, ferry_array_index, view, "::-1, ::2"));
    FERRY_TRY(FERRY_REPLACE(view, ferry_array_transpose, view, 0, NULL));
    FERRY_TRY(ferry_array_set(view, FERRY_AT(1, 2), FERRY_VALUE(number), NULL));
    return FERRY_CALL(kernel, FERRY_GRID(1, FERRY_DIM(3, 4)), view, 10);
}

/* Bare PTX does not have the record's fields. */
static ferry_status records(const ferry_kernel *kernel, int number)
{
    FERRY_AUTO ferry_dtype *dtype = NULL;
    FERRY_AUTO ferry_array *items = NULL;
    int32_t words[2][8] = {{0}, {0, 0, 0, 0, 0, number}};
    FERRY_TRY(ferry_dtype_parse("[('words', '<i8', (4,))]", &dtype));
    FERRY_TRY(ferry_upload(words, dtype, FERRY_SHAPE(2), NULL, &items));
    return FERRY_CALL(kernel, FERRY_GRID(1, 2), items, 0.5);
}

static ferry_status typed(const char *file, const char *form, int number)
{
    FERRY_AUTO ferry_kernel *kernel = NULL;
    FERRY_AUTO ferry_array *out = NULL, *in = NULL;
    const ferry_launch_config one = FERRY_GRID(1, 1);
    FERRY_TRY(ferry_kernel_load(file, form, NULL, &kernel));
    if (strcmp(form, "add_to_any") == 0)
        return strided(kernel, number);
    if (strcmp(form, "drift") == 0)
        return records(kernel, number);
    if (strcmp(form, "reals") == 0) {
        FERRY_TRY(ferry_device_array(FERRY_SHAPE(5), ferry_complex128, NULL, 0, NULL, &out));
        return FERRY_CALL(kernel, one, out, number, 1, 1, 1, 1);
    }
    if (strcmp(form, "total") == 0) { /* an empty array, and one of no axes */
        FERRY_TRY(ferry_device_zeros(FERRY_SHAPE(0), ferry_int32, NULL, &in));
        FERRY_TRY(ferry_device_full(0, NULL, FERRY_VALUE(number), ferry_int32, NULL, &out));
        return FERRY_CALL(kernel, one, in, out);
    }
    FERRY_TRY(ferry_device_zeros(FERRY_SHAPE(5), ferry_int32, NULL, &out));
    if (strcmp(form, "describe") == 0) {
        FERRY_TRY(ferry_device_zeros(FERRY_SHAPE(2), ferry_dtype_number(FERRY_KIND_FLOAT, number),
                                     NULL, &in));
        return FERRY_CALL(kernel, one, out, in);
    }
    FERRY_TRY(ferry_array_set(out, FERRY_AT(4), FERRY_VALUE(number), NULL));
    return FERRY_CALL(kernel, one, out, 1);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    int number = (int)strtol(argv[3], NULL, 10);
    return ferry_report(strncmp(argv[2], "plain", strlen("plain")) == 0
                            ? plain(argv[2], number)
                            : typed(argv[1], argv[2], number));
}
