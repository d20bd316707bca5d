"""Times STMG beside its peers, and prints the tables of docs/speed.md as Markdown."""

import argparse
import importlib
import os
import pkgutil
import platform
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from threadpoolctl import threadpool_info, threadpool_limits

from . import markdown, rows
from .bench import ROOT, Bench, Row

ROWS = [module.name for module in pkgutil.iter_modules(rows.__path__)]
PARTS = [*ROWS, "kernels"]


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser("benches/run", description=__doc__)
    add = parser.add_argument
    add("data", nargs="?", type=path, help="a CIFAR-10 folder or .bin file (default: generated)")
    add("--series", type=path, help="a folder of UCR sets (default: generated)")
    add(
        "--jobs",
        type=path,
        help="has meter-pointers, blood-cells, solar-cells (default: generated)",
    )
    add("--rows", type=lambda text: text.split(","), default=PARTS, help=",".join(PARTS))
    add("--backend", default=os.environ.get("STMG_BACKEND"), help="avx512, avx2, neon or portable")
    add("--threads", type=int, default=2, help="for STMG and its peers alike (default: 2)")
    add("--stmg", type=path, help="the stmg program to time (default: a release build)")
    kept = ROOT / "target" / "bench-models"
    add("--models", type=path, default=kept, help="where PRESET.stmg is, or is trained and kept")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(PARTS):
        parser.error(f"--rows has {', '.join(unknown)}, but the rows are {', '.join(PARTS)}")
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    return arguments


def describe(bench: Bench) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    blas = "".join(
        f" with {pool['internal_api']} {pool['version']} ({pool.get('architecture')} kernels)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    )
    return (
        f"{named[1] if named else platform.machine()}, {bench.threads} threads, "
        f"back end `{bench.measure('backend')['backend']}`, "
        f"{'CIFAR-10' if bench.data else 'generated'} images. "
        f"ONNX Runtime {onnxruntime.__version__}; numpy {np.__version__}{blas}."
    )


def main() -> None:
    arguments = parse_arguments()
    if arguments.backend:
        os.environ["STMG_BACKEND"] = arguments.backend
    if arguments.backend == "avx2":
        # OpenVINO and PyTorch then keep to it too. ONNX Runtime has no such setting.
        os.environ |= {"ONEDNN_MAX_CPU_ISA": "AVX2_VNNI", "ATEN_CPU_CAPABILITY": "avx2"}
    programs = {"stmg": arguments.stmg} if arguments.stmg else {}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(arguments.threads):
        data = arguments.data, arguments.series, arguments.jobs
        bench = Bench(Path(folder), arguments.threads, *data, arguments.models, programs)
        sections = [describe(bench)]
        measured: list[Row] = []
        for name in filter(ROWS.__contains__, arguments.rows):
            print(f"Timing {name}", file=sys.stderr)
            measured += importlib.import_module(f"{rows.__name__}.{name}").rows(bench)
        if measured:
            sections.append(markdown.peers(measured))
        if "kernels" in arguments.rows:
            print("Timing kernels", file=sys.stderr)
            sections.append(markdown.kernels(bench.measure("kernels")))
    print("\n\n".join(sections))


main()
