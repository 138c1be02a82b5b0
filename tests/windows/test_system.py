"""What only Windows does differently, with nothing installed."""

import signal
import socket

import pytest

from builder.system.host import drive_of_distribution
from tests.support import KERAS_2, assert_refused, finish, write


def test_ctrl_c_ends_the_wait_for_an_engine_that_does_not_answer(wine, folder):
    """Python cannot interrupt this wait on Windows. If it ran out instead, the error would be another."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = {"DOCKER_HOST": f"tcp://127.0.0.1:{silent.getsockname()[1]}"}
        process = wine.start("python", "-m", "builder", "build", *KERAS_2, cwd=folder, env=variables)
        connection, _ = silent.accept()
        with connection:
            connection.recv(4096)
            process.send_signal(signal.SIGINT)
            assert_refused(finish(process), 130, "Interrupted")


def test_ctrl_c_ends_the_wait_for_a_helper_and_the_helper_too(wine, folder):
    script = """
        import sys
        from builder.system import subprocesses
        helper = "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1])).recv(1)"
        try:
            subprocesses.run([sys.executable, "-c", helper, sys.argv[1]])
        except KeyboardInterrupt:
            print("interrupted")
    """
    write(folder, {"waits.py": script})
    with socket.create_server(("127.0.0.1", 0)) as server:
        process = wine.start("python", "waits.py", server.getsockname()[1], cwd=folder)
        connection, _ = server.accept()
        with connection:
            process.send_signal(signal.SIGINT)
            assert finish(process).out == "interrupted\n"
            assert connection.recv(1) == b""


def test_piped_output_is_utf_8(wine, folder):
    assert_refused(wine.run("envbuild", "run", "é 模型.py", cwd=folder), 2, "There is no file é 模型.py.")


def test_a_tilde_in_envbuilds_own_options_is_the_home_folder(wine, folder):
    write(folder, {"pins.txt": "tensorflow==2.10.1", "train.py": "import tensorflow"})
    here = "~/tests/Mes modèles"
    words = [f"{here}/train.py", "-r", f"{here}/pins.txt", "--out", f"{here}/out", "--gpu", "none"]
    result = wine.run("envbuild", "render", *words, cwd=folder)
    assert result.code == 0, result
    assert "tensorflow==2.10.1" in (folder / "out/requirements.txt").read_text()


def test_doctor_examines_windows(wine, folder):
    machine = wine.run("envbuild", "doctor", "--json", cwd=folder).json["machine"]
    assert (machine["system"], machine["docker"]["desktop"]) == ("windows", True)


@pytest.mark.parametrize(("name", "letter"), [("Ubuntu", "c"), ("Ubuntu 24.04", "d"), ("unknown", "c")])
def test_the_drive_of_a_wsl_distribution_is_read_from_the_registry(wine, name, letter):
    key = r"HKCU\Software\envbuild-tests\Lxss"
    disks = {"Ubuntu 24.04": r"\\?\D:\WSL disks\noble", "Ubuntu": r"C:\Users\ana\AppData\Local\wsl", "other": "E:\\x"}
    for number, (distribution, disk) in enumerate(disks.items()):
        wine.run("reg", "add", rf"{key}\{number}", "/f", "/v", "DistributionName", "/d", distribution)
        wine.run("reg", "add", rf"{key}\{number}", "/f", "/v", "BasePath", "/d", disk)
    assert drive_of_distribution(name, wine.run("reg", "query", key, "/s").out) == letter
