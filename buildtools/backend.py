"""scikit-build-core's build backend, behind the preflight check.

pip compiles parts of ns-3's dependencies before CMake ever runs, so a check there comes too late.
"""

import preflight

preflight.check()

from scikit_build_core.build import *  # noqa: E402, F403
