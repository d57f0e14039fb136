"""A path that released labs import. The code is in `critlab.lab.output`."""

from critlab.lab.output import exiting_cleanly as exiting_cleanly, json_option as json_option, print_json as print_json
