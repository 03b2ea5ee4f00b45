/* A first program: a matrix goes to the device, and a strided view of it comes back. */
#include <ferry.h>
#include <stdio.h>

static ferry_status run(void)
{
    float matrix[3][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}};
    FERRY_AUTO ferry_array *d = NULL, *view = NULL, *h = NULL;
    FERRY_TRY(ferry_upload(matrix, ferry_float32, FERRY_SHAPE(3, 4), NULL, &d));
    FERRY_TRY(ferry_array_index(d, "::-1, ::2", &view)); /* view = d[::-1, ::2] */
    FERRY_TRY(ferry_to_host(view, NULL, &h));            /* h = view.copy_to_host() */
    return ferry_array_print(h, stdout);
}

int main(void)
{
    return ferry_report(run());
}
