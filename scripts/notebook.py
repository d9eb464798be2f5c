"""Print docs/guide.md as a notebook: python scripts/notebook.py > docs/guide.ipynb"""

import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
OPENINGS = {"sh": "%%sh -e\n", "python": ""}

cells = []
guide = (Path(__file__).parent.parent / "docs/guide.md").read_text("utf-8")
for part in filter(
    None, map(str.strip, re.split(r"(```(?:sh|python)\n.*?```)", guide, flags=re.S))
):
    if code := re.fullmatch(r"```(sh|python)\n(.*)\n```", part, re.S):
        cells.append(new_code_cell(OPENINGS[code[1]] + code[2], id=f"cell-{len(cells)}"))
    else:
        cells.append(new_markdown_cell(part, id=f"cell-{len(cells)}"))
print(nbformat.writes(new_notebook(cells=cells, metadata={"kernelspec": KERNEL})))
