"""A pydantic-ai model that runs on this machine's CPU, and the choice between it and a hosted one."""

from __future__ import annotations

import asyncio
import json
import os
import re
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from decimal import Decimal
from importlib.util import find_spec
from typing import Any, cast

import httpx2
from openai import AsyncOpenAI
from pydantic_ai import ModelMessage, ModelResponse, ModelSettings, RunContext, UserError
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse, check_allow_model_requests, infer_model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from critlab.errors import InputError, missing_extra
from critlab.local.server import CONTEXT_TOKENS, TURNS, Server, ensure_server, running_server, thread_count
from critlab.local.weights import FileWeights, HubWeights, Weights, find_weights

_PROFILE = OpenAIModelProfile(
    context_window=CONTEXT_TOKENS,
    # The server holds the model to the schema token by token, where small models never manage a tool call.
    supports_json_schema_output=True,
    default_structured_output_mode="native",
    json_schema_transformer=None,
    openai_chat_supports_max_completion_tokens=False,
)


def local_model(name: str = "local") -> LocalModel:
    """A model that needs no key: `local`, `local:large`, `local:small`, `local:tiny`, or `local:PATH` for GGUF.

    Nothing is downloaded or started before its first request.
    """
    weights = find_weights(name)
    needed = ["xllamacpp"] if isinstance(weights, FileWeights) else ["xllamacpp", "gguf", "huggingface_hub"]
    if not all(map(find_spec, needed)):
        raise missing_extra("local", "The local model")
    thread_count()  # A bad setting is reported now, and not as a failed request.
    return LocalModel(weights)


def model_name(name: str | None) -> str:
    """`name`, else CRITLAB_MODEL, else `local`: a key in the environment never picks a paid model by itself."""
    return (name or "").strip() or os.environ.get("CRITLAB_MODEL", "").strip() or "local"


def choose_model(name: str | None = None) -> Model:
    """The model that `name` names, else CRITLAB_MODEL's, else the local one."""
    name = model_name(name)
    if name.partition(":")[0] == "local":
        return local_model(name)
    try:
        return infer_model(name)
    except ImportError as error:
        if name.startswith("google"):
            raise missing_extra("google", f"The model {name}") from error
        raise InputError(f"The model {name} needs a package that is not installed: {error}") from error
    except UserError as error:
        if key := re.search(r"`(\w+_(?:KEY|TOKEN))`", str(error)):
            problem = f"The model {name} needs a key: set {key[1]}, or use the model `local`, which needs none."
        elif str(error).startswith("Unknown model"):
            close = re.search(r"Did you mean ('.+')\?", str(error))
            fix = f"did you mean {close[1]}?" if close else "use `local`, or pydantic-ai's form PROVIDER:MODEL."
            problem = f"There is no model {name!r}: {fix}"
        else:
            problem = f"The model {name} can't be used: {error}"
        raise InputError(problem) from error


def calls_tools(model: object) -> bool:
    """False for a local model that is known never to call one. A file of the user's is taken at their word."""
    return not isinstance(model, LocalModel) or not isinstance(model.weights, HubWeights) or model.weights.calls_tools


class LocalModel(OpenAIChatModel):
    """A GGUF file behind llama.cpp's server. Instances of the same weights share one server."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        client = AsyncOpenAI(
            base_url="http://127.0.0.1/v1",
            api_key="set by the transport",
            http_client=httpx2.AsyncClient(transport=_ToServer(weights), trust_env=False),
            # A request may queue behind others for minutes, and asking again would only lengthen the queue.
            timeout=None,
            max_retries=0,
        )
        super().__init__(
            weights.name,
            provider=OpenAICompatibleProvider("local", openai_client=client, profile=lambda _: _PROFILE),
            settings=ModelSettings(max_tokens=1024, temperature=0.7),
        )

    def __reduce__(self) -> tuple[Callable[[Weights], LocalModel], tuple[Weights]]:
        return LocalModel, (self.weights,)

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        await self.ready()
        response = await super().request(messages, model_settings, model_request_parameters)
        response.usage.cost = Decimal(0)
        return response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        await self.ready()
        async with super().request_stream(messages, model_settings, model_request_parameters, run_context) as stream:
            stream.usage.cost = Decimal(0)
            yield stream

    async def ready(self) -> None:
        """Fetch and load the model now, so that no timed request has to."""
        check_allow_model_requests()
        if running_server(self.weights):
            return
        started: Future[Server] = Future()
        started.set_running_or_notify_cancel()

        def start() -> None:
            try:
                started.set_result(ensure_server(self.weights))
            except Exception as error:
                started.set_exception(error)

        # Python waits for an executor's threads at exit, and Ctrl-C must not wait for a download.
        threading.Thread(target=start, daemon=True).start()
        await asyncio.wrap_future(started)


class _ToServer(httpx2.AsyncHTTPTransport):
    """Sends each request to wherever the server is now, with its key, in its turn, and never through a proxy."""

    def __init__(self, weights: Weights) -> None:
        # A kept connection would belong to the event loop that opened it.
        super().__init__(limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0), trust_env=False)
        self._weights = weights

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if (server := running_server(self._weights)) is None:
            raise httpx2.ConnectError("The local model's server has stopped.", request=request)
        request.url = request.url.copy_with(port=httpx2.URL(server.url).port)
        request.headers["Authorization"] = f"Bearer {server.key}"
        body = json.loads(await request.aread() or "{}")
        async with AsyncExitStack() as held:
            if "messages" in body:
                prompt = await self._tokens(request, body)
                await held.enter_async_context(TURNS.take(server.url, prompt, body.get("max_tokens")))
            response = await super().handle_async_request(request)
            response.stream = _Holding(cast(httpx2.AsyncByteStream, response.stream), held.pop_all())
            return response

    async def _tokens(self, request: httpx2.Request, body: dict[str, Any]) -> list[int]:
        """The prompt as the model will read it. Empty if the server refuses it: the request itself will say why."""

        async def post(path: str, content: dict[str, Any]) -> dict[str, Any]:
            headers = {"Authorization": request.headers["Authorization"]}
            asked = httpx2.Request("POST", request.url.copy_with(path=path), headers=headers, json=content)
            response = await httpx2.AsyncHTTPTransport.handle_async_request(self, asked)
            await response.aread()
            return response.json() if response.is_success else {}

        text = (await post("/apply-template", body)).get("prompt", "")
        return (await post("/tokenize", {"content": text, "add_special": True})).get("tokens", [])


class _Holding(httpx2.AsyncByteStream):
    """A response's body, which keeps its turn at the server until it is closed."""

    def __init__(self, body: httpx2.AsyncByteStream, turn: AsyncExitStack) -> None:
        self._body, self._turn = body, turn

    def __aiter__(self) -> AsyncIterator[bytes]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return aiter(self._body)

    async def aclose(self) -> None:
        async with self._turn:
            await self._body.aclose()
