"""The reader that sends plain text to an OmniRoute gateway, which renders it and forwards it to Anthropic."""

from __future__ import annotations

import asyncio
import os
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from critlab.core.answer import Answer
from critlab.core.subject import Request
from critlab.density.configurations import Configuration
from critlab.density.cost import bare_name
from critlab.density.quote import estimate_tokens
from critlab.density.readers.compression import CompressionHeader
from critlab.density.readers.hosted_reader import ONE_BY_ONE, estimate_request
from critlab.density.readers.parcel import Parcel
from critlab.errors import InputError, RateLimitError, StopRunError
from critlab.subjects.agent import ask

DEFAULT_URL = "http://localhost:20128"
_TIMEOUT_SECONDS = 600
# One twin serves every question of a corpus, so a smaller difference may be only the questions' lengths.
_TWIN_NOISE_TOKENS = 16
_headers_seen: ContextVar[list[str | None]] = ContextVar("omniroute_headers")


class GatewayReader:
    """Asks through OMNIROUTE_URL with OMNIROUTE_API_KEY, and records whether the gateway compressed.

    `direct` is the configuration that the route is compared with; its model is the one asked.
    """

    def __init__(self, direct: Configuration, *, text: str | None = None) -> None:
        if direct.rule.provider != "anthropic":
            raise InputError(f"OmniRoute renders only for Anthropic's models, and {direct.id} is for {direct.model}.")
        self._direct, self._text = direct, text
        self._as_text = replace(direct, style=None)
        _provider()  # A missing key or a bad address is reported now.
        self._twins: dict[int, int | None] = {}
        self._busy = asyncio.Lock()

    async def prepare(self) -> None:
        self._busy = asyncio.Lock()  # A lock belongs to one event loop, and each run has its own.

    async def answer(self, request: Request) -> Answer:
        parcel = Parcel.of(request, self._as_text, self._text)
        answer, header = await self._ask(parcel, request, "engine:omniglyph")
        said = CompressionHeader.parse(header)
        before = after = compressed = evidence = None
        if said.tokens:
            before, after = said.tokens
            compressed, evidence = after < before, "header"
        elif said.mode == "off":
            compressed, evidence = False, "header"
        elif billed := answer.usage and answer.usage.input_tokens:
            before, answer = await self._uncompressed_tokens(parcel, request, answer)
            if before is not None:
                after, compressed, evidence = billed, billed < before - _TWIN_NOISE_TOKENS, "twin"
        gateway = {
            "header": header,
            "mode": said.mode,
            "by_omniglyph": said.by_omniglyph,
            "compressed": compressed,
            "evidence": evidence,
            "original_tokens": before,
            "compressed_tokens": after,
            "saving": 1 - after / before if before and after is not None else None,
        }
        return parcel.recorded_in(answer, request, gateway=gateway)

    def describe(self) -> dict[str, Any]:
        model = bare_name(self._direct.model)
        facets = {"reader": "gateway", "direct": self._direct.id, "obtained": ONE_BY_ONE}
        return {"provider": "anthropic", "billed_as": model, "model": model, **facets}

    def estimate(self, request: Request) -> float | None:
        return estimate_request(self._direct.model, request, Parcel.of(request, self._as_text, self._text))

    @cached_property
    def _agent(self) -> Agent:
        return Agent(AnthropicModel(bare_name(self._direct.model), provider=_provider()))

    async def _ask(self, parcel: Parcel, request: Request, compression: str) -> tuple[Answer, str | None]:
        # A cached or remembered reply would say nothing of this request.
        headers = {
            "x-omniroute-compression": compression,
            "x-omniroute-no-cache": "true",
            "x-omniroute-no-memory": "true",
        }
        seen: list[str | None] = [None]
        _headers_seen.set(seen)
        answer = await ask(self._agent, [parcel.text, request.prompt], model_settings={"extra_headers": headers})
        return answer, seen[-1]

    async def _uncompressed_tokens(self, parcel: Parcel, request: Request, answer: Answer) -> tuple[int | None, Answer]:
        """What the request is billed with compression off, and the answer with the cost of finding that out."""
        seed, question = request.data["seed"], estimate_tokens(request.prompt)
        async with self._busy:
            if seed not in self._twins:
                try:
                    twin, _ = await self._ask(parcel, request, "off")
                except (RateLimitError, StopRunError):  # The answer is paid for and must be kept; the next one retries.
                    return None, answer
                self._twins[seed] = twin.usage.input_tokens - question if twin.usage else None
                if answer.cost is not None:
                    answer = replace(answer, cost=answer.cost + (twin.cost or 0))
        corpus = self._twins[seed]
        return None if corpus is None else corpus + question, answer


def _provider() -> AnthropicProvider:
    if not (key := os.environ.get("OMNIROUTE_API_KEY", "").strip()):
        raise InputError("OmniRoute needs a key: set OMNIROUTE_API_KEY to the gateway's own key, not Anthropic's.")
    url = os.environ.get("OMNIROUTE_URL", "").strip() or DEFAULT_URL
    if not url.startswith(("http://", "https://")) or not urlsplit(url).hostname:
        raise InputError(f"OMNIROUTE_URL is {url!r}: set it to the gateway's address, such as {DEFAULT_URL}.")

    async def note_header(response: httpx2.Response) -> None:
        _headers_seen.get().append(response.headers.get("x-omniroute-compression"))

    # The SDK sends a key as a bearer token, and the gateway documents this header.
    client = httpx2.AsyncClient(
        headers={"x-api-key": key}, timeout=_TIMEOUT_SECONDS, event_hooks={"response": [note_header]}
    )
    return AnthropicProvider(api_key=key, base_url=url.rstrip("/").removesuffix("/v1"), http_client=client)
