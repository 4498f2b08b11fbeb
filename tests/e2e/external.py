"""Programs that Debian lacks. The first use downloads them, so such a test is marked extended."""
import os
from pathlib import Path

from harness import ROOT, run

# Tests change HOME, where the package managers' settings are.
ENVIRONMENT = dict(os.environ)


def fetch(*words):
    return Path(run(ROOT / "tools/fetch", *words, env=ENVIRONMENT, timeout=900).stdout.strip())


def conda(*specs):
    """The prefix of conda-forge packages: conda("python=3.12") / "bin/python"."""
    return fetch("conda", *specs)


def npm(*specs):
    """The node_modules of npm packages: npm("eslint@9.39.1") / ".bin/eslint"."""
    return fetch("npm", *specs) / "node_modules"
