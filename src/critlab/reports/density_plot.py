"""A path that released labs import. The code is in `critlab.density.reporting.plot`."""

from critlab.density.reporting.plot import save_plot as save_plot
