"""The example notebook runs."""

from pathlib import Path

import nbclient
import nbformat

NOTEBOOK = Path(__file__).parents[2] / "stmg-python" / "examples" / "improving.ipynb"


def test_the_notebook_runs_and_shows_progress_and_the_report() -> None:
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("Stage 1" in output.get("text", "") for output in outputs)
    assert any("Confusion matrix" in str(output.get("data")) for output in outputs)
    assert Path("shapes.h").exists()
