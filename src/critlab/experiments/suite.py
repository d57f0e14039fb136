"""A path that released labs import. The code is in `critlab.suites.suite`."""

from critlab.suites.suite import Suite as Suite
