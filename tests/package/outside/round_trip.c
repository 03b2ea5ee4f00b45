/* A user's program, valid as C11 and as C++. */
#include <stdio.h>

#include <ferry.h>

static ferry_status reverse(int32_t *numbers, int64_t count)
{
    FERRY_AUTO ferry_array *device = NULL;
    FERRY_AUTO ferry_array *reversed = NULL;
    FERRY_TRY(ferry_upload(numbers, ferry_int32, 1, &count, NULL, &device));
    FERRY_TRY(ferry_array_index(device, "::-1", &reversed));
    return ferry_download(reversed, numbers, ferry_array_nbytes(device), NULL);
}

int main(void)
{
    int32_t numbers[] = {1, 2, 3};
    if (reverse(numbers, 3) != FERRY_OK) {
        fprintf(stderr, "%s\n", ferry_last_error());
        return 1;
    }
    printf("%d %d %d\n", numbers[0], numbers[1], numbers[2]);
    return 0;
}
