"""Follows docs/tutorial.md with an installed ferry: its commands run, and print what it shows."""
# needs: exec numba numpy patch pkg-config cc

import os
import re
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(os.environ["FERRY_SOURCE_DIR"])
FILES = SOURCE / "examples/tutorial"
PAGE = (SOURCE / "docs/tutorial.md").read_text()

# The page's timed runs are for a GPU. Here they are small, and the Python runs under ferry exec.
FULL_SIZE, SMALL_SIZE = "256 5000", "16 1"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def steps():
    """Each command, what the page shows under it, and the status that its comment promises."""
    for block in blocks("console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            status = re.search(r"# exits with (\d)", command)
            yield command.replace(FULL_SIZE, SMALL_SIZE), shown, int(status[1]) if status else 0


def install(root):
    environment = {name: value for name, value in os.environ.items() if "MAKEFLAGS" not in name}
    make = [os.environ["MAKE"], "-s", "-C", os.environ["FERRY_BUILD_DIR"]]
    subprocess.run([*make, "install", f"DESTDIR={root}"], env=environment, check=True)
    package = next(root.rglob("ferry.pc"))
    programs = next(root.rglob("ferry-export")).parent
    python = Path(shutil.which(os.environ["PYTHON"])).parent
    return environment | {
        "PATH": f"{programs}:{python}:{environment['PATH']}",
        "PKG_CONFIG_LIBDIR": str(package.parent),
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1",
        "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1",
        "LD_LIBRARY_PATH": f"{package.parent.parent}:{environment.get('LD_LIBRARY_PATH', '')}",
    }


def test_the_page_quotes_the_files():
    # The blocks of C are marked "C": manual.sh compiles those marked "c", with no kernels.h.
    for language, name in ("python", "coral.py"), ("C", "coral.c"), ("diff", "graph.patch"):
        assert blocks(language)
        for block in blocks(language):
            assert block in (FILES / name).read_text()
    for picture in re.findall(r"!\[.*\]\((.*)\)", PAGE):
        assert (SOURCE / "docs" / picture).read_bytes().startswith(b"\x89PNG")


def test_every_step(tmp_path):
    environment = install(tmp_path / "installed")
    folder = shutil.copytree(FILES, tmp_path / "coral", copy_function=shutil.copyfile)
    folder.chmod(0o755)

    assert len(list(steps())) == len(re.findall(r"^\$ ", PAGE, re.MULTILINE)) > 0
    for command, shown, status in steps():
        command = command.replace("time python", "time ferry exec python")
        result = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert result.returncode == status, f"{command}\n{result.stdout}"
        pattern = ".*".join(re.escape(piece) for piece in shown.split("…"))
        assert re.search(pattern, result.stdout), f"{command}\n{result.stdout}"
        assert shown or command.startswith(("time ", "patch ")) or not result.stdout, command
