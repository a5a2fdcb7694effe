"""Fetches ns-3's wheel into a folder, for pip's `--find-links`.

    python buildtools/ns3_wheel.py FOLDER

It is published only up to Python 3.13. It holds C++ libraries and plain Python, with no extension
module, so it works on any Python once its name says so.
"""

import subprocess
import sys
from pathlib import Path

from requirements import NS3, requirements

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    pinned = next(line for line in requirements() if line.startswith(NS3))
    as_published = ["--no-deps", "--only-binary", ":all:", "--python-version", "3.13"]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", str(folder)]
    subprocess.run([*download, *as_published, pinned], check=True)
    for wheel in folder.glob("ns3-*-cp313-cp313-*.whl"):
        wheel.replace(wheel.with_name(wheel.name.replace("cp313-cp313", "py3-none")))
