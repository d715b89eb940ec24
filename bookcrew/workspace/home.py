"""A translator's working files, in one hidden folder that site generators ignore."""

from pathlib import Path

from bookcrew.book.folder import Book
from bookcrew.errors import UsageError
from bookcrew.files import write_atomically
from bookcrew.languages import Language
from bookcrew.stored import Document
from bookcrew.workspace.directory import REPORT, TRACE, Workspace

HOME = ".bookcrew"
_FOR_GIT = {
    ".gitignore": "# Records of runs. Everything else here is meant to be committed.\n"
    f"/work/\n/.lock\n/report.html\n/{REPORT}\n/{TRACE}\n",
    ".gitattributes": "# Two people's new translations merge line by line.\n*.jsonl merge=union\n",
}


class Identity(Document):
    language: str


def workspace_for(book: Book, out: Path) -> Workspace:
    """In the output; but beside an mdBook's source folder, since mdBook publishes hidden files too."""
    inside, beside = out / HOME, out.resolve().parent / f".{out.resolve().name}{HOME}"
    is_mdbook_source = "SUMMARY.md" in book.paths and "book.toml" not in book.paths
    return Workspace(beside if not inside.exists() and (is_mdbook_source or beside.exists()) else inside)


def require_language(book: Book, out: Path, target: Language) -> None:
    path = workspace_for(book, out) / "edition.json"
    if path.exists() and (saved := Identity.load(path).language) != target.code:
        raise UsageError(f"{out} holds the translation into {saved}. Choose another --out-dir for {target.code}.")


def settle_in(workspace: Workspace, target: Language) -> None:
    Identity(language=target.code).save(workspace / "edition.json")
    for name, text in _FOR_GIT.items():
        if not (workspace / name).exists():
            write_atomically(workspace / name, text)
