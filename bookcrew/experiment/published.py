"""The experiment as published in chapter 10 of Bojie Li's AI Agents in Depth, and the text that it translated."""

from pathlib import Path

from bookcrew.errors import UsageError
from bookcrew.files import file_sha256, sha256, write_atomically

DESCRIPTION = "two chapters, 26 units, doubao-seed-1.6-flash"
RESULTS = {
    "orchestration": {"main_context_peak": 4_618, "total_tokens": 203_277, "seconds": 270.8, "quality": 4.654},
    "single_agent": {"main_context_peak": 94_355, "total_tokens": 1_317_808, "seconds": 254.1, "quality": 4.481},
}

COMMIT = "4a8df464a59fe65198c9a50a2ea848772dfc9698"
URL = f"https://raw.githubusercontent.com/bojieli/ai-agent-book/{COMMIT}/book-en"
CHAPTERS = {
    "chapter1.md": "65cbac296ba29eb5e61882bbea0bae2c88893fa67281512d41d842b3078b1efb",
    "chapter2.md": "2171fbf4a4591266ae36248bd0e650150a4398b8d248016bbc98993d6161dbac",
}


def campaign_book(mirror: str | None) -> list[Path]:
    """Downloads the two chapters into the user's cache, once."""
    import httpx2
    from platformdirs import user_cache_path

    paths = [user_cache_path("bookcrew") / COMMIT / name for name in CHAPTERS]
    advice = "Pass --source with the chapters, or any Markdown book, from your own disk."
    for path in paths:
        if path.exists() and file_sha256(path) == CHAPTERS[path.name]:
            continue
        try:
            url = f"{(mirror or URL).rstrip('/')}/{path.name}"
            content = httpx2.get(url, follow_redirects=True, timeout=30).raise_for_status().content
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise UsageError(f"{path.name} could not be downloaded ({type(error).__name__}). {advice}") from None
        if sha256(content) != CHAPTERS[path.name]:
            raise UsageError(f"The downloaded {path.name} does not have the expected hash. {advice}")
        write_atomically(path, content)
    return paths
