"""What the density tests share: a scripted reader for the providers' mocks, and a look inside their requests."""

import base64
import json

from critlab.density import build_corpus


def leaves(data, key=None):
    """Every (key, string) in JSON data."""
    if isinstance(data, dict):
        for name, value in data.items():
            yield from leaves(value, name)
    elif isinstance(data, list):
        for value in data:
            yield from leaves(value, key)
    elif isinstance(data, str):
        yield key, data


def images_in(request):
    """The images of a request to any of the three providers."""
    encoded = (text.rpartition("base64,")[2] for key, text in leaves(request.body) if key in ("data", "image_url"))
    return [base64.urlsafe_b64decode(text) for text in encoded]


def texts_in(request):
    return [text for key, text in leaves(request.body) if key == "text"]


def question_in(request, sections=2):
    """The question of the default seed that a request asks."""
    return next(each for each in build_corpus(sections=sections).questions if each.prompt == texts_in(request)[-1])


def report_of(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)["density"]
