// What C++ asks of one thread: calls, address spaces, aggregates and initialised data.
#define KERNEL extern "C" __global__ void

static __device__ unsigned thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ __noinline__ unsigned ackermann(unsigned m, unsigned n)
{
    if (m == 0)
        return n + 1;
    return ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

KERNEL recursion(unsigned *out, const unsigned *in)
{
    const unsigned value = in[thread_index()];
    out[thread_index()] = ackermann(value % 3, value / 3 % 3);
}

static __device__ unsigned twice(unsigned x)
{
    return 2 * x;
}

static __device__ unsigned reversed(unsigned x)
{
    return __brev(x);
}

static __device__ unsigned swapped(unsigned x)
{
    return __byte_perm(x, 0, 0x0123);
}

__device__ unsigned (*operations[])(unsigned) = {twice, reversed, swapped};

KERNEL function_pointers(unsigned *out, const unsigned *in)
{
    unsigned value = in[thread_index()];
    for (int step = 0; step < 3; step++)
        value = operations[value % 3](value) + step;
    out[thread_index()] = value;
}

struct Shape {
    unsigned side;
    __device__ virtual unsigned area() const
    {
        return side * side;
    }
};

struct Triangle : Shape {
    __device__ unsigned area() const override
    {
        return side * (side + 1) / 2;
    }
};

static __device__ __noinline__ unsigned area_of(const Shape &shape)
{
    return shape.area();
}

KERNEL virtual_calls(unsigned *out, const unsigned *in)
{
    Shape square;
    Triangle triangle;
    square.side = triangle.side = in[thread_index()] % 1000;
    out[thread_index()] = area_of(square.side & 1 ? square : triangle);
}

static __device__ __noinline__ unsigned step_cell(unsigned *cell)
{
    *cell = *cell * 5 + 1;
    return __isGlobal(cell) + 2 * __isShared(cell) + 4 * __isLocal(cell);
}

KERNEL generic_pointers(unsigned *out, const unsigned *in)
{
    __shared__ unsigned shared[128];
    const unsigned me = thread_index();
    unsigned local = shared[threadIdx.x] = out[me] = in[me];
    unsigned *cells[] = {&local, &shared[threadIdx.x], &out[me]};
    const unsigned space = step_cell(cells[local % 3]);
    out[me] += space + 3 * local + 7 * shared[threadIdx.x];
}

struct Entry {
    char tag;
    short weight;
    double scale;
    const int *link;
};

__constant__ short primes[8] = {2, -3, 5, -7, 11, -13};
__device__ int squares[4] = {0, 1, 4, 9};
__device__ int zeroed[4];
__device__ const char *motto = "there and back";
__device__ Entry entries[2] = {{'a', -2, 0.5, &squares[3]}, {'z', 300, -1.25, &squares[1]}};

KERNEL initialised_data(int *out, const unsigned *in)
{
    const unsigned value = in[thread_index()];
    const Entry &entry = entries[value >> 8 & 1];
    out[thread_index()] = primes[value % 8] * motto[value % 15] + zeroed[value % 4] + entry.tag +
                          int(entry.weight * entry.scale) * *entry.link;
}

struct Mixed {
    signed char small;
    unsigned short medium;
    float real;
    long long large;
    unsigned char bytes[5];
};

static __device__ __noinline__ Mixed stirred(Mixed mixed, signed char by, bool negate)
{
    mixed.bytes[mixed.medium % 5] += by;
    mixed.large = mixed.large * mixed.small + by;
    mixed.real = negate ? -mixed.real : mixed.real;
    return mixed;
}

KERNEL structs_by_value(long long *out, const unsigned *in)
{
    const unsigned value = in[thread_index()];
    Mixed mixed = {(signed char)value,
                   (unsigned short)(value >> 8),
                   float(value % 99),
                   value,
                   {1, 2, 3, 4, 5}};
    mixed = stirred(stirred(mixed, -5, value & 1), (signed char)(value >> 3), value & 2);
    out[thread_index()] = mixed.large + mixed.bytes[value % 5] + (long long)mixed.real;
}

KERNEL vector_loads(uint4 *out, const uint4 *__restrict__ in)
{
    const unsigned me = thread_index();
    const uint4 words = __ldg(in + me);
    const uchar4 bytes = reinterpret_cast<const uchar4 *>(in)[me];
    const short2 halves = reinterpret_cast<const short2 *>(in)[me + 1];
    const ulonglong2 longs = reinterpret_cast<const ulonglong2 *>(in)[me ^ 1];
    out[me] = make_uint4(words.w + bytes.x * bytes.w, words.z + halves.x * halves.y,
                         words.y ^ longs.x >> 20, words.x + (longs.y >> 40));
}

KERNEL wide_division(unsigned long long *out, const unsigned long long *in)
{
    const unsigned long long a = in[thread_index()],
                             b = (in[thread_index() ^ 1] >> (a % 62 + 1)) + 2;
    const unsigned __int128 product = (unsigned __int128)a * a;
    out[thread_index()] = a / b + a % b * 3 + (long long)a / (long long)b * 5 +
                          (long long)a % 1000003 + (unsigned long long)(product % b) +
                          __umul64hi(a, b);
}

KERNEL stack_machine(int *out, const unsigned *in)
{
    unsigned stack[12] = {1, 2}, depth = 2;
    for (unsigned program = in [thread_index()]; program; program >>= 3) {
        unsigned &top = stack[depth - 1];
        switch (program & 7) {
        case 0:
            top = ~top;
            break;
        case 1:
            stack[depth] = top;
            depth += depth < 11;
            break;
        case 2:
            top += stack[0];
            break;
        case 3:
            top *= top + 3;
            break;
        case 4:
            depth -= depth > 1;
            break;
        case 5:
            top = __funnelshift_l(top, top, 7);
            break;
        case 6:
            continue;
        default:
            top ^= program;
        }
        stack[0]++;
    }
    out[thread_index()] = stack[depth - 1] + depth;
}

struct Link {
    Link *next;
    unsigned digit;
};

KERNEL heap_list(unsigned *out, const unsigned *in)
{
    Link *head = nullptr;
    for (unsigned rest = in [thread_index()] % 100000; rest; rest /= 10)
        head = new Link{head, rest % 10};
    unsigned digest = 0;
    while (Link *first = head) {
        digest = digest * 16 + first->digit;
        head = first->next;
        delete first;
    }
    out[thread_index()] = digest;
}
