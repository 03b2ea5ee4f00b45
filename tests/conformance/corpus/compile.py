"""Write ptx/ from the sources beside this file. No GPU is needed.

Usage: CUDA_HOME=TOOLKIT_13 python compile.py NVCC_13 NVCC_12
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from numba import cuda
from numba.cuda import dispatcher
from numba_kernels import KERNELS

HERE = Path(__file__).resolve().parent
CAPABILITY = (7, 5)

# The name in ptx/ is the source's, then the major version of nvcc, then the variant.
BUILDS = {
    "blocks-13": "-arch=compute_90",
    "blocks-12": "-arch=compute_80",
    "language-13": "-arch=compute_75",
    "language-12-lineinfo": "-arch=compute_60 -lineinfo",
    "language-13-debug": "-arch=compute_75 -G",
    "library-13": "-arch=compute_80",
    "products-13": "-arch=compute_75",
    "printing-13": "-arch=compute_75",
    "printing-12-debug": "-arch=compute_75 -G",
    "maths-13": "-arch=compute_75",
    "fast-12": "-arch=compute_75 --use_fast_math",
    "halves-13": "-arch=compute_90",
    "halves-12": "-arch=compute_80",
    "caller-13": "-arch=compute_75 -rdc=true",
    "callee-12": "-arch=compute_75 -rdc=true",
}


def save(name: str, ptx: str) -> None:
    """Write a module without the folders of the machine that compiled it."""
    ptx = re.sub(r'(\.file\s+\d+ ")[^"]*/', r"\1", ptx)
    (HERE / "ptx" / f"{name}.ptx").write_text(re.sub(r"\n\s*\n", "\n", ptx.rstrip("\0")))


def compile_all(nvcc_13: str, nvcc_12: str) -> None:
    for name, options in BUILDS.items():
        source, version = name.split("-")[:2]
        nvcc = nvcc_13 if version == "13" else nvcc_12
        command = [
            nvcc,
            "-ptx",
            "-Wno-deprecated-gpu-targets",
            *options.split(),
            f"{source}.cu",
            "-o",
            "module.ptx",
        ]
        subprocess.run(command, check=True)
        save(name, Path("module.ptx").read_text())

    # Numba asks for the device whenever a kernel calls one of its own overloads.
    dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=CAPABILITY)
    for function, signature, flags in KERNELS:
        function.__code__ = function.__code__.replace(co_filename="numba_kernels.py")
        naming = {"abi_name": function.__name__}
        ptx, _ = cuda.compile_ptx(function, signature, cc=CAPABILITY, abi_info=naming, **flags)
        save(f"numba-{function.__name__}", ptx)


if __name__ == "__main__":
    # Debug information holds the working folder, which should say nothing about this checkout.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        shutil.copytree(HERE, scratch, dirs_exist_ok=True)
        compile_all(*sys.argv[1:])
