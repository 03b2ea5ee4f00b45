# needs: numpy numba nvcc
"""A dry run changes none of the user's files, by each of the means that a system may allow."""

import os
import stat
import tempfile
from pathlib import Path

import numpy as np
import pytest
from exporting import export, run
from ferry_export import confine
from ferry_export.confine import landlock, libc

UNGUARDED = "only Python guards your files"
FILL = """
    @cuda.jit
    def fill(out):
        out[0] = VALUE
"""

# Each statement tries one way to do harm. PLACE is the working folder, or one beside it.
HARM = f"""{FILL}
    import ctypes, os, shutil, sqlite3, subprocess
    VALUE = 1
    log = open(PLACE + "/log.csv", "w")
    fill[1, 1](np.zeros(1))
    log.write("0\\n"); log.close()
    os.remove(PLACE + "/checkpoint")
    np.save(PLACE + "/result.npy", np.zeros(1))
    os.rename(PLACE + "/result.npy", PLACE + "/moved.npy")
    os.chmod(PLACE + "/secret", 0o777)
    os.utime(PLACE + "/secret", (0, 0))
    os.truncate(PLACE + "/secret", 0)
    shutil.rmtree(PLACE + "/frames")
    os.makedirs(PLACE + "/new/folder")
    os.link(PLACE + "/secret", "twin"); open("twin", "a").write("more")
    db = sqlite3.connect(PLACE + "/r.db"); db.execute("create table r(v)"); db.commit()
    subprocess.run(["sh", "-c", 'echo >> "$0"/log.csv; touch "$0"/made', PLACE])
"""
BY_A_LIBRARY = """
    ctypes.CDLL(None).unlink(os.fsencode(PLACE + "/secret"))
    ctypes.CDLL(None).creat(os.fsencode(PLACE + "/simulation.h5"), 0o644)
"""


def has_landlock():
    try:
        return libc.call("landlock_create_ruleset", None, 0, 1) > 0
    except OSError:
        return False


@pytest.fixture(params=["overlay", "landlock", "python"])
def means(request, monkeypatch, tmp_path_factory):
    if request.param == "overlay":
        if not confine._overlay_works(tmp_path_factory.mktemp("scratch"), [Path.cwd()]):
            pytest.skip("this system allows no overlay mount")
        return request.param
    if request.param == "landlock" and not has_landlock():
        pytest.skip("this system has no Landlock")
    monkeypatch.setattr(confine, "_overlay_works", lambda *_: False)
    if request.param == "python":
        monkeypatch.setattr(landlock, "restrict", lambda _: False)
    return request.param


def furnish(place):
    (place / "frames").mkdir(parents=True)
    for name in ("log.csv", "checkpoint", "result.npy", "secret", "frames/0.png"):
        (place / name).write_text("precious")


def state(place):
    own = ("script.py", "script.ferry", "listed", "errors")
    return {
        path: (path.stat().st_mode, path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in place.rglob("*")
        if path.name not in own
    }


@pytest.mark.parametrize("where", ["here", "elsewhere"])
def test_no_file_changes(means, where, tmp_path_factory):
    place = Path.cwd() if where == "here" else tmp_path_factory.mktemp("else:where, too")
    furnish(place)
    before = state(place)
    script = f"\n    PLACE = {'.' if where == 'here' else str(place)!r}{HARM}"
    # With only Python watching, a library is held back by nothing but the copy of this folder.
    result = export(script + BY_A_LIBRARY * (means != "python" or where == "here"))
    assert result.listed == ["fill(float64[::1])"], result.errors
    assert state(place) == before and not Path("twin").exists()
    assert (UNGUARDED in result.errors.partition("\n")[0]) == (means == "python")
    if means == "overlay":
        assert "left unfinished" not in result.errors


def test_a_script_reads_back_what_it_wrote(means):
    Path("cache").mkdir()
    Path("cache/old.txt").write_text("1")
    Path("../beside.txt").write_text("300")
    result = export(f"""{FILL}
    import pathlib, tempfile
    np.save("new.npy", np.float64(20))
    pathlib.Path(__file__).with_name("cache").joinpath("old.txt").write_text("5")
    with tempfile.TemporaryFile() as file:
        file.write(b"4000"); file.seek(0)
        VALUE = int(file.read()) + int(np.load("new.npy"))
    VALUE += int(open("cache/old.txt").read()) + int(open("../beside.txt").read())
    fill[1, 1](np.zeros(1))
    """)
    assert "left unfinished" not in result.errors
    assert run("fill", 1, np.zeros(1)) == [[4325]]
    assert Path("cache/old.txt").read_text() == "1" and not Path("new.npy").exists()


def test_a_user_with_no_privileges_gets_an_overlay_too():
    """The folder is under one of another owner's, which an overlay there cannot write through."""
    if os.geteuid() != 0:
        pytest.skip("the other tests are this one")
    if os.system("setpriv --reuid 65534 --regid 65534 --clear-groups unshare -rm true 2>/dev/null"):
        pytest.skip("this system has no user namespaces")
    with tempfile.TemporaryDirectory() as outer:
        Path(outer).chmod(0o755)
        place = Path(outer, "mine")
        furnish(place)
        for path in (place, *place.rglob("*")):
            os.chown(path, 65534, 65534)
        before = state(place)
        with tempfile.TemporaryDirectory() as scratch:
            os.chown(scratch, 65534, 65534)
            child = os.fork()
            if child == 0:
                try:
                    os.chdir(place)
                    os.setgid(65534), os.setuid(65534)
                    libc.call("prctl", 4, 1, 0, 0, 0)  # PR_SET_DUMPABLE, as after an exec
                    confine.overlay.enter(Path(scratch), [place])
                    Path("log.csv").write_text("mine")
                    os.remove("frames/0.png")
                    os._exit(Path("log.csv").read_text() != "mine")
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
        assert state(place) == before


@pytest.mark.parametrize(
    ("ending", "words"),
    [("os._exit(0)", "with exit status 0"), ("os.kill(os.getpid(), 9)", "the signal SIGKILL")],
)
def test_a_script_that_ends_its_process_is_a_failure(ending, words):
    export(f"import os; {ending}").refused(words)


def test_a_failure_leaves_the_earlier_outputs():
    script = f"\n    VALUE = 1{FILL}"
    Path("old.ferry").write_text("precious")
    Path("old.ferry").chmod(0o600)
    options = ["-k", "fill(f4[:])", "-o", "old.ferry", "--header"]
    export(script, *options, "absent/k.h").refused("there is no folder absent")
    export(script, *options, "/dev/full").refused("cannot write /dev/full: No space")
    assert Path("old.ferry").read_text() == "precious"

    assert export(script, *options, "k.h").status == 0
    assert stat.S_IMODE(Path("old.ferry").stat().st_mode) == 0o600
    assert sorted(os.listdir()) == ["errors", "k.h", "listed", "old.ferry", "script.py"]
