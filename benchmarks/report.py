"""Print results as Markdown."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence


def share(flags: Collection[object]) -> str:
    """Say how many of `flags` are true."""
    hits = sum(map(bool, flags))
    return f"{100 * hits / len(flags):.4g}% of {len(flags)}" if len(flags) else ""


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, each row as soon as it is known."""
    print(f"\n### {title}\n")
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
