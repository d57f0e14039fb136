"""A path that released labs import. The code is in `critlab.results.summary`."""

from critlab.results.summary import summarise as summarise
