"""A path that released labs import. The code is in `critlab.lab.output`."""

from critlab.lab.output import exiting_cleanly as exiting_cleanly
from critlab.lab.output import json_option as json_option
from critlab.lab.output import print_json as print_json
