// printf, and an assertion that holds.
#include <cassert>
#include <cstdio>

extern "C" __global__ void formats(int *out, const unsigned *in)
{
    const unsigned value = in[0];
    assert(value != in[1]);
    out[0] = printf("no arguments, 100%%\n");
    out[1] = printf("%d %u %#x %o %c|%-6hd|%+05d\n", value, value, value, value % 512,
                    'A' + value % 26, short(value), int(value % 99));
    out[2] = printf("%lld %llX %lu\n", -(long long)value * 1000, 0x100000001ULL * value,
                    (unsigned long)value);
    out[3] = printf("%f %.2e %10.3g %G %a\n", value / 7.0, float(value), 1.0 / value, 1e-10, 0.75);
    out[4] = printf("%s|%8s|%-8.3s|\n", "one", "two", "eleven");
}
