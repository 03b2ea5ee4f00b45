# needs: numpy numba nvcc
"""Programs built against the header that ferry-export writes."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from exporting import BUILD, SOURCE, export

# Every name and message here would break C if it were copied into it.
SCRIPT = r"""
    odd = np.dtype([("*/ ??/\n#error \"", "f4")], align=True)

    @cuda.jit([(kind, kind[::1], kind[::1]) for kind in (float32, types.float64)])
    def saxpy(a, x, y):
        i = cuda.grid(1)
        if i < y.size:
            y[i] += a * x[i]

    @cuda.jit("void(int32[::1], int8, Tuple((complex64, Tuple(()), boolean)), uint64, float16)")
    def int(struct, NULL, I, config, _config):
        struct[0] = NULL + I[0].imag + I[2] + config + float32(_config)

    @cuda.jit("void(int32)", debug=True, opt=False)
    def größe(ß):
        if ß:
            raise ValueError('"*/ ??/ \\ %s\n\0é')

    from numba import from_dtype

    @cuda.jit((from_dtype(odd)[:], types.CPointer(int32), types.Array(int32, 1, "A", True)))
    def image(errno, linux, unix):
        pass

    @cuda.jit("void()")
    def unload():
        pass

    globals()['"); */ ??/'] = unload

    TILE, SHAPE, STEP, BIG, saxpy_float32 = 16, (3, -4), np.float32(0.1), 2**64 - 1, -math.inf
    TABLE = cuda.to_device(np.zeros(1, np.int32))

    def make(größe):
        @cuda.jit("void(float64[::1])")
        def scale(a):
            a[0] = größe * TILE + TABLE[TABLE.size - 1]
            a[1] = SHAPE[1] + STEP + BIG + saxpy_float32 + math.pi
        return scale

    make(2), make(-2)
"""

PROGRAM = r"""
#include <complex.h>
#include <errno.h>
#include <stdio.h>

#include <ferry.h>

#include "my-kernels.h"
#include "my-kernels.h"

static ferry_status run(void)
{
    float x[] = {1, 2, 3}, y[] = {10, 20, 30};
    int32_t sum[] = {0};
    FERRY_AUTO ferry_array *dx = NULL;
    FERRY_AUTO ferry_array *hy = NULL;
    FERRY_AUTO ferry_array *out = NULL;
    FERRY_TRY(ferry_upload(FERRY_C_ARRAY(x), NULL, &dx));
    FERRY_TRY(ferry_array_wrap(FERRY_C_ARRAY(y), NULL, 0, &hy));
    FERRY_TRY(ferry_array_wrap(FERRY_C_ARRAY(sum), NULL, 0, &out));
    FERRY_TRY(my_kernels_saxpy_float32(FERRY_FORALL(3), 2, dx, hy));
    FERRY_TRY(my_kernels_int(FERRY_GRID(1, 1), out, -1, 0, 20, true, 300, 4000));
    FERRY_TRY(my_kernels_unload_2(FERRY_GRID(1, 1)));
    FERRY_TRY(my_kernels_k(FERRY_GRID(1, 1)));
    printf("%g %g %g %d\n", y[0], y[1], y[2], sum[0]);

    int32_t table[my_kernels_TILE] = {[my_kernels_TILE - 1] = 100};
    double scaled[2];
    FERRY_AUTO ferry_array *dt = NULL;
    FERRY_AUTO ferry_array *hs = NULL;
    FERRY_TRY(ferry_upload(FERRY_C_ARRAY(table), NULL, &dt));
    FERRY_TRY(ferry_array_wrap(FERRY_C_ARRAY(scaled), NULL, 0, &hs));
    FERRY_TRY(my_kernels_bind_TABLE(dt));
    FERRY_TRY(my_kernels_scale_gr_uf6_udf_e_2(FERRY_GRID(1, 1), hs));
    printf("%g ", scaled[0]);
    FERRY_TRY(my_kernels_scale_gr_uf6_udf_e_minus_2(FERRY_GRID(1, 1), hs));
    printf("%g %d %d %d %g %d\n", scaled[0], 1 -my_kernels_SHAPE_1, my_kernels_STEP == 0.1f,
           my_kernels_BIG == UINT64_MAX, my_kernels_saxpy_float32_2,
           my_kernels_scale_gr_uf6_udf_e_minus_2_gr_uf6_udf_e);
    return my_kernels_gr_uf6_udf_e(FERRY_GRID(1, 1), 1);
}

int main(void)
{
    ferry_status status = run();
    my_kernels_unload();
    if (status != FERRY_KERNEL_RUNTIME_ERROR)
        return puts(ferry_last_error());
    printf("%s %s", ferry_last_exception()->function, ferry_last_exception()->message);
    return 0;
}
"""

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror", f"-I{SOURCE}/include"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    os.chdir(tmp_path_factory.mktemp("header"))
    result = export(SCRIPT, "--header", "my-kernels.h")
    assert result.status == 0, result.errors
    return Path.cwd()


@pytest.fixture(autouse=True)
def in_own_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def words(variable):
    return shlex.split(os.environ.get(variable, ""))


def test_only_the_header_is_written_and_it_is_plain_ascii():
    text = Path("my-kernels.h").read_bytes().decode("ascii")
    assert "??" not in text and "#error" not in text and "math_pi" not in text
    assert not Path("script.ferry").exists()


def test_a_c_program_calls_the_typed_functions():
    Path("program.c").write_text(PROGRAM)
    library = [
        f"-L{BUILD}/.libs",
        f"-Wl,-rpath,{BUILD}/.libs",
        "-lferry",
        "-pthread",
        "-ldl",
        "-lm",
    ]
    compiler = [*words("CC"), *words("CFLAGS"), *words("LDFLAGS"), "-std=c11", *STRICT]
    subprocess.run([*compiler, "program.c", "-o", "program", *library], check=True)
    done = subprocess.run(["./program"], capture_output=True, text=True)
    assert done.stdout == '12 24 36 4320\n132 68 5 1 1 -inf -2\ngröße "*/ ??/ \\ %s\n\\x00é'
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not shutil.which("c++"), reason="no C++ compiler")
def test_it_is_valid_cxx():
    Path("program.cc").write_text('#include "my-kernels.h"\n')
    subprocess.run(["c++", "-std=c++11", *STRICT, "-fsyntax-only", "program.cc"], check=True)
