import subprocess
import sys
import zipfile

from builder.model.formats.lock import lock_text
from tests.support import ROOT, write
from tests.unit.locks import a_lock


def test_the_wheel_works_outside_the_checkout(project, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("envbuild-*.whl"))) as wheel:
        wheel.extractall(project)
    write(project, {"a.lock": lock_text(a_lock(gpu=True))})
    script = "import os, builder.cli as c; assert c.__file__.startswith(os.getcwd()); c.main()"
    subprocess.run([sys.executable, "-c", script, "render", "--lock", "a.lock", "--gpu", "a100"], check=True)
    assert "COPY --from=cuda" in (project / ".envbuild/Dockerfile").read_text()
