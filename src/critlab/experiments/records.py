"""A path that released labs import. The code is in `critlab.core.digests`."""

from critlab.core.digests import digest as digest
