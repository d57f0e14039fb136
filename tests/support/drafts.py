"""Drafts as a model would write them."""

WEB_RULE = "Make all of our web calls in one way: with `httpx`, never `requests`."
FETCH, PING = "Write a function that downloads a page.", "Check whether our server is up."


def draft(check, **given):
    return {
        "check": check,
        "must": [],
        "must_not": [],
        "when": "",
        "bad": [],
        "good": [],
        "tasks": [],
        "note": "",
    } | given


WEB = draft(
    "code",
    must=["httpx"],
    must_not=["requests"],
    bad=["requests.get(url)"],
    good=["httpx.get(url)"],
    tasks=[FETCH, PING],
)
