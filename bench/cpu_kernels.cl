/* The kernels of cpu_kernels.py, for PoCL. `n` is the length of each axis of the inputs. A
 * launch in OpenCL has exactly as many threads as it asks for, so these do not test their index
 * against the length. That test would make saxpy three times slower. */
#define KERNEL(name, result) \
    kernel void name(global const float *a, global const float *b, global result *out, int n)
#define TILE 16
#define BLOCK 256

KERNEL(saxpy, float)
{
    int i = get_global_id(0);
    out[i] += 2.5f * a[i];
}

KERNEL(stencil, float)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (0 < y && y < n - 1 && 0 < x && x < n - 1)
        out[i] = 0.25f * (a[i - n] + a[i + n] + a[i - 1] + a[i + 1]);
}

KERNEL(product, float)
{
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_global_id(0), y = get_global_id(1), tx = get_local_id(0), ty = get_local_id(1);
    float total = 0;
    for (int tile = 0; tile < n / TILE; tile++) {
        left[ty][tx] = a[y * n + tile * TILE + tx];
        right[ty][tx] = b[(tile * TILE + ty) * n + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            total += left[ty][k] * right[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[y * n + x] = total;
}

KERNEL(escape, float)
{
    int x = get_global_id(0), y = get_global_id(1), steps = 0;
    double real = -2.0 + 3.0 * x / n, imaginary = -1.5 + 3.0 * y / n, u = 0, v = 0;
    for (; steps < 200 && u * u + v * v < 4.0; steps++) {
        double next = u * u - v * v + real;
        v = 2.0 * u * v + imaginary;
        u = next;
    }
    out[y * n + x] = steps;
}

KERNEL(histogram, int)
{
    int i = get_global_id(0);
    atomic_add(&out[(int)(a[i] * 256)], 1);
}

KERNEL(block_sums, float)
{
    local float partial[BLOCK];
    int t = get_local_id(0);
    partial[t] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = BLOCK / 2; step > 0; step /= 2) {
        if (t < step)
            partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0)
        out[get_group_id(0)] = partial[0];
}

KERNEL(options, float)
{
    int i = get_global_id(0);
    float price = 50 + 100 * a[i], years = 0.25f + b[i], spread = 0.3f * sqrt(years);
    float d = (log(price / 100) + 0.065f * years) / spread;
    float high = 1 + erf(d * 0.70710678f), low = 1 + erf((d - spread) * 0.70710678f);
    out[i] = 0.5f * price * high - 50 * exp(-0.02f * years) * low;
}

KERNEL(bodies, float)
{
    int i = get_global_id(0);
    float pull = 0;
    for (int j = 0; j < n; j++) {
        float dx = a[j] - a[i], dy = b[j] - b[i], square = dx * dx + dy * dy + 0.01f;
        pull += dx / (square * sqrt(square));
    }
    out[i] = pull;
}

float3 centre_of(global const float *a, int n, int sphere)
{
    return (float3)(a[sphere] * 6 - 3, a[n + sphere] * 6 - 3, a[2 * n + sphere] * 6 + 3);
}

float distance_to_sphere(float3 origin, float3 way, float3 centre)
{
    float3 d = centre - origin;
    float along = d.x * way.x + d.y * way.y + d.z * way.z;
    float inside = 0.25f - (d.x * d.x + d.y * d.y + d.z * d.z - along * along);
    return inside < 0 ? -1 : along - sqrt(inside);
}

KERNEL(rays, float)
{
    int column = get_global_id(0), row = get_global_id(1);
    float u = (float)column / n - 0.5f, v = (float)row / n - 0.5f, light = 0;
    float3 at = 0, way = (float3)(u, v, 1) * (1 / sqrt(u * u + v * v + 1));
    for (int bounce = 0; bounce < 4; bounce++) {
        float nearest = 1e9f;
        int hit = -1;
        for (int sphere = 0; sphere < 32; sphere++) {
            float away = distance_to_sphere(at, way, centre_of(a, n, sphere));
            if (0.01f < away && away < nearest)
                nearest = away, hit = sphere;
        }
        if (hit < 0)
            break;
        at += nearest * way;
        float3 normal = at - centre_of(a, n, hit);
        way -= 8 * (normal.x * way.x + normal.y * way.y + normal.z * way.z) * normal;
        light += b[hit];
    }
    out[row * n + column] = light;
}

KERNEL(life, float)
{
    int x = get_global_id(0), y = get_global_id(1), neighbours = 0;
    for (int dx = -1; dx < 2; dx++)
        for (int dy = -1; dy < 2; dy++)
            neighbours += a[(x + dx + n) % n * n + (y + dy + n) % n] > 0.5f;
    out[x * n + y] = neighbours == 3 || (neighbours == 4 && a[x * n + y] > 0.5f);
}

KERNEL(sparse, float)
{
    int row = get_global_id(0), end = row * 16 + 1 + (int)(b[row] * 16);
    float total = 0;
    for (int k = row * 16; k < end; k++)
        total += a[k] * a[(int)(b[k] * 65536)];
    out[row] = total;
}

KERNEL(darts, float)
{
    int i = get_global_id(0), hits = 0;
    ulong state = (i + 1) * 0x9E3779B97F4A7C15UL;
    for (int throw = 0; throw < 256; throw++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        float x = (int)(state >> 40) * 0x1p-24f, y = (int)(state & 0xFFFFFF) * 0x1p-24f;
        hits += x * x + y * y < 1;
    }
    out[i] = hits;
}
