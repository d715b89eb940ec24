"""The providers as one table, and the choice of one from flags, the environment and `.env`."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bookcrew.errors import UsageError
from bookcrew.files import read_text


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    model: str
    cap: str  # its name for the limit on a reply's length
    thinking_off: Mapping[str, Any]
    thinking_on: Mapping[str, Any]
    always: Mapping[str, Any] = field(default_factory=lambda: {"temperature": 0.2})
    # For a prompt that is never sent again: GPT-5.6 charges extra for caching it.
    without_cache: Mapping[str, Any] = field(default_factory=dict)
    price_list: str = ""

    @property
    def key_variable(self) -> str:
        return f"{self.name.upper()}_API_KEY"


def _effort(level: str) -> dict[str, Any]:
    return {"reasoning_effort": level}


def _thinking(state: str) -> dict[str, Any]:
    return {"thinking": {"type": state}}


def _template(enabled: bool) -> dict[str, Any]:
    return {"chat_template_kwargs": {"enable_thinking": enabled}}


# fmt: off
PROVIDERS = {provider.name: provider for provider in (
    Provider("openai", "https://api.openai.com/v1", "gpt-5.6-luna", "max_completion_tokens",
             _effort("none"), _effort("medium"), always={},
             without_cache={"prompt_cache_options": {"mode": "explicit"}}, price_list="openai"),
    Provider("openrouter", "https://openrouter.ai/api/v1", "gpt-5.6-luna", "max_tokens",
             {"reasoning": {"effort": "none"}}, {"reasoning": {"effort": "medium"}},
             always={"temperature": 0.2, "transforms": []}, price_list="openrouter"),
    Provider("ark", "https://ark.cn-beijing.volces.com/api/v3", "doubao-seed-1-6-flash-250615", "max_tokens",
             _thinking("disabled"), _thinking("enabled")),
    Provider("mistral", "https://api.mistral.ai/v1", "mistral-small-latest", "max_tokens",
             _effort("none"), _effort("high"), price_list="mistral"),
    Provider("deepseek", "https://api.deepseek.com", "deepseek-flash", "max_tokens",
             _thinking("disabled"), _thinking("enabled"), price_list="deepseek"),
    Provider("local", "http://localhost:11434/v1", "", "max_tokens",
             _effort("none") | _template(False), _template(True)),
)}
# fmt: on
WAYS_TO_GET_A_MODEL = (
    "Set OPENAI_API_KEY (or OPENROUTER_API_KEY, ARK_API_KEY, MISTRAL_API_KEY or DEEPSEEK_API_KEY) in the "
    "environment or in .env, or name a local server with --base-url URL --model NAME. --dry-run needs neither."
)


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    base_url: str
    model: str
    key: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        return _host(self.base_url)

    @property
    def lacks_key(self) -> bool:
        return not self.key and _provider_at(self.base_url) is not None

    def serving(self, model: str) -> "Endpoint":
        needs_maker = self.provider.name == "openrouter" and "/" not in model and model.startswith(("gpt-", "o3", "o4"))
        return replace(self, model=f"openai/{model}" if needs_maker else model)

    def __str__(self) -> str:
        return f"{self.model} at {self.host}"


def environment() -> dict[str, str]:
    """`.env` under the environment, which wins even with an empty value."""
    from dotenv import dotenv_values

    path = Path(".env")
    saved = dotenv_values(stream=io.StringIO(read_text(path), None), interpolate=False) if path.is_file() else {}
    merged = {name.upper(): value or "" for name, value in saved.items()} | dict(os.environ)
    return {name: value.strip() for name, value in merged.items() if value.strip()}


def choose_endpoint(settings: Mapping[str, str], name: str = "", model: str = "", base_url: str = "") -> Endpoint:
    """A key goes only to its own provider, or to an address that the user paired with it."""
    name = name or _implied_provider(settings, base_url)
    provider, prefix = PROVIDERS[name], name.upper()
    base_url = (base_url or settings.get(f"{prefix}_BASE_URL") or provider.base_url).rstrip("/")
    key = settings.get(provider.key_variable, "")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise UsageError(f"{provider.key_variable} holds a character that no key has. Paste the key again.")
    shared_model = settings.get("OPENAI_MODEL") if name in ("openrouter", "local") else None
    model = model or settings.get(f"{prefix}_MODEL") or shared_model or provider.model
    if not model:
        raise UsageError("Name the server's model with --model.")
    actual = _provider_at(base_url)
    if name == "openai" and actual is None:
        # An address that only speaks OpenAI's language: its prices and its extras do not apply.
        provider = replace(provider, cap="max_tokens", without_cache={}, price_list="")
    elif actual and actual.name != name:
        if name != "openai" or base_url != settings.get("OPENAI_BASE_URL", "").rstrip("/"):
            raise UsageError(f"{_host(base_url)} is {actual.name}, not {name}. Use --provider {actual.name}.")
        provider, key = actual, settings.get(actual.key_variable, key)
    return Endpoint(provider, base_url, "", key).serving(model)


def require_key(endpoint: Endpoint) -> None:
    if endpoint.lacks_key:
        raise UsageError(f"There is no key for {endpoint.provider.name}. {WAYS_TO_GET_A_MODEL}")


def _implied_provider(settings: Mapping[str, str], base_url: str) -> str:
    paired = settings.get("OPENAI_BASE_URL", "")
    if base_url and base_url.rstrip("/") != paired.rstrip("/"):
        return (_provider_at(base_url) or PROVIDERS["local"]).name
    configured = (
        name
        for name, provider in PROVIDERS.items()
        if provider.key_variable in settings or f"{name.upper()}_BASE_URL" in settings
    )
    return next(configured, "openai")


def _provider_at(base_url: str) -> Provider | None:
    hosted = (provider for provider in PROVIDERS.values() if provider.name != "local")
    return next((provider for provider in hosted if _host(provider.base_url) == _host(base_url)), None)


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and url.isprintable():
            return parts.hostname + (f":{parts.port}" if parts.port else "")
    except ValueError:
        pass
    raise UsageError("The base URL must be an address such as http://localhost:8080/v1.")
