"""A path that released labs import. The code is in `critlab.results.drafts`."""

from critlab.results.drafts import drafting as drafting
