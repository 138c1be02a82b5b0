"""Rewrite envs/releases.yaml from the package index. With --check, only report the releases that it lacks."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from builder.model.versions import numbers
from builder.resolve.index import Index, Upload
from builder.resolve.index_settings import download_variables
from builder.resolve.uv import Uv
from builder.system import resources

HEADER = "# Every TensorFlow release with Linux x86-64 wheels. `make releases` rewrites this file.\n"
OLDEST = (2, 1)
PYTHONS = [f"3.{minor}" for minor in range(6, 20)]


def rows() -> dict[str, str]:
    by_version: dict[str, list[Upload]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as cache:
        for upload in Index(Uv(download_variables()), Path(cache, "uv")).uploads("tensorflow"):
            if numbers(upload.version) >= OLDEST:
                by_version[upload.version].append(upload)
    found = {}
    for version in sorted(by_version, key=numbers):
        uploads = by_version[version]
        pythons = [python for python in PYTHONS if any(upload.is_wheel_for(f"{python}.99") for upload in uploads)]
        if pythons:
            date = min(upload.date for upload in uploads if upload.date)
            found[version] = f"{{date: {date}, pythons: [{', '.join(pythons)}]}}"
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    found = rows()
    if check:
        missing = [version for version in found if version not in resources.table("releases")]
        print(f"Missing from envs/: {', '.join(missing)}. Run `make releases`." if missing else "envs/ is up to date.")
        return 1 if missing else 0
    text = HEADER + "".join(f"{version}: {row}\n" for version, row in found.items())
    (resources.folder("envs") / "releases.yaml").write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
