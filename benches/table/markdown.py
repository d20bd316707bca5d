"""The tables, as docs/speed.md has them."""

from collections.abc import Iterable, Sequence

from .bench import Row

UNITS = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]


def table(header: Sequence[str], text_columns: int, rows: Iterable[Sequence[str]]) -> str:
    rule = ["---" if at < text_columns else "--:" for at in range(len(header))]
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *rows])


def duration(seconds: float) -> str:
    unit, size = next(pair for pair in UNITS if seconds >= pair[1] or pair == UNITS[-1])
    return f"{seconds / size:.3g} {unit}"


def peers(rows: Iterable[Row]) -> str:
    def cells(row: Row) -> list[str]:
        ratio = row.peer_seconds / row.stmg_seconds
        times = [duration(row.peer_seconds), duration(row.stmg_seconds)]
        return [row.work, row.peer, *times, f"{ratio:.2f} ×"]

    return table(["Work", "Peer", "Peer's time", "STMG's", "Ratio"], 2, map(cells, rows))


def kernels(measured: dict[str, tuple[float, int]]) -> str:
    """Takes each kernel's seconds and multiply-adds."""
    rates = {name: work / seconds for name, (seconds, work) in measured.items()}
    of_bytes = "peak i8" if "peak i8" in rates else "peak i16"
    peaks = {"i16": "peak i16", "i8": of_bytes, "int8": of_bytes}

    def cells(name: str) -> list[str]:
        time = "" if name.startswith("peak") else duration(measured[name][0])
        if rates[name] == 0:
            return [name, time, "", ""]
        peak = rates[peaks.get(name.split()[-1], "peak f32")]
        return [name, time, f"{rates[name] / 1e9:.1f}", f"{rates[name] / peak:.0%}"]

    return table(["Kernel", "Time", "GMAC/s", "Share of peak"], 1, map(cells, measured))
