"""Read whatever a provider sends back as a completion, or as a failure of a known kind."""

import email.utils
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_THINKING = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.S)
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# The first match names the failure: statuses it may come with (empty for any), and a sign in the error.
_FAILURES = (
    ("no_credit", (), r"insufficient_quota|credit_balance|_spend_limit_|usage_limit_exceeded|AccountOverdue"),
    ("no_credit", (429,), r"SetLimitExceeded|QuotaExceeded(?!.*queue)"),
    ("rate_limit", (429,), ""),
    ("no_credit", (402,), ""),
    ("wrong_key", (401,), ""),
    (
        "overflow",
        (),
        r"context_length_exceeded|maximum context length|exceeds the context window|exceed_context_size"
        r"|OutofContext|longer than the context length|too large for model|exceed max message tokens",
    ),
    ("content_filter", (400, 403), r"SensitiveContent|content_policy|content_filter|moderation|flagged|refusal"),
    ("length", (400,), r"max_tokens or model output limit was reached"),
    ("unknown_model", (404,), ""),
    ("unknown_model", (400,), r"model_not_found|invalid_model|not a valid model|Model Not Exist"),
    ("forbidden", (403,), ""),
    ("server_error", (200, 408, 409, *range(500, 600)), ""),
    ("bad_request", (), ""),
)


@dataclass
class Failure(Exception):
    kind: str
    message: str
    retry_after: float | None = None
    summary: str = ""  # the provider's own sentence, where the JSON around it holds no deeper cause


@dataclass(frozen=True)
class Completion:
    text: str
    finish: str
    model: str
    id: str
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int
    cache_written: int
    reasoning_tokens: int
    cost: float | None


def read_response(status: int, headers: Mapping[str, str], body: str) -> Completion:
    try:
        content = json.loads(body)
    except (ValueError, RecursionError):
        content = None
    if status != 200 or not isinstance(_at(content, "choices", 0), dict):
        raise _failure(status, headers, content, body)
    choice, usage = content["choices"][0], content.get("usage")
    text = _at(choice, "message", "content")
    if isinstance(text, list):  # Mistral sends thinking and text as chunks
        text = "".join(str(chunk.get("text", "")) for chunk in text if _at(chunk, "type") == "text")
    text = _CONTROL.sub("", text).replace("\r\n", "\n").replace("\r", "\n") if isinstance(text, str) else ""
    thinking = _THINKING.match(text)
    finish = {None: "stop", "eos": "stop", "end_turn": "stop", "model_length": "length"}.get(
        reason := choice.get("finish_reason") and _label(choice["finish_reason"]), reason or "stop"
    )
    cost = _at(usage, "cost")
    return Completion(
        text=text[thinking.end() :] if thinking else text,
        finish="content_filter" if _at(choice, "message", "refusal") else finish,
        model=_label(content.get("model") or ""),
        id=_label(content.get("id") or ""),
        input_tokens=_count(usage, "prompt_tokens") or None,
        output_tokens=_count(usage, "completion_tokens"),
        cached_tokens=_count(usage, "prompt_tokens_details", "cached_tokens")
        or _count(usage, "prompt_cache_hit_tokens")
        or 0,
        cache_written=_count(usage, "prompt_tokens_details", "cache_write_tokens") or 0,
        reasoning_tokens=_count(usage, "completion_tokens_details", "reasoning_tokens") or 0,
        cost=float(cost) if isinstance(cost, int | float) else None,
    )


def _failure(status: int, headers: Mapping[str, str], content: Any, body: str) -> Failure:
    error = _at(content, "error") or content
    detail = json.dumps(error, ensure_ascii=False) if error else body
    detail = _CONTROL.sub("", " ".join(detail.split()))
    if status == 200:
        status = _count(error, "code") or status
    pause = _retry_after(headers)
    if status == 402 and pause is not None:  # OpenRouter's budget for calls in flight
        status = 429
    kind = next(
        kind
        for kind, statuses, sign in _FAILURES
        if (not statuses or status in statuses) and re.search(sign, detail[:4000], re.I)
    )
    sentence = "" if _at(error, "metadata") else _CONTROL.sub("", str(_at(error, "message") or ""))
    summary = f"HTTP {status}: {sentence}" if sentence else ""
    return Failure(kind, f"HTTP {status}: {detail or 'an empty body'}", pause, summary)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, email.utils.mktime_tz(date) - time.time()) if date else None


def _at(content: Any, *path: str | int) -> Any:
    try:
        for step in path:
            content = content[step]
    except (LookupError, TypeError):
        return None
    return content


def _count(content: Any, *path: str) -> int | None:
    value = _at(content, *path)
    return value if type(value) is int and value >= 0 else None


def _label(value: object) -> str:
    return re.sub(r"[^\w./:@+-]", "", str(value), flags=re.A)[:100]


def json_objects(text: str) -> list[dict[str, Any]]:
    """The JSON objects in a reply, last first, whatever chatter or fences surround them."""
    decoder = json.JSONDecoder(strict=False)
    found, position = [], 0
    for _ in range(50):
        if (start := text.find("{", position)) < 0:
            break
        try:
            content, position = decoder.raw_decode(text, start)
            found.append(json.loads(_CONTROL.sub("", json.dumps(content, ensure_ascii=False))))
        except (ValueError, RecursionError):
            position = start + 1
    return found[::-1]
