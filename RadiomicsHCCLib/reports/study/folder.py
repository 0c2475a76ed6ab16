"""A report as files: one HTML page that needs no other, and its figures as SVG and tables as CSV."""

import base64
import io
import warnings
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from RadiomicsHCCLib.reports.page import render
from RadiomicsHCCLib.reports.study.blocks import Plot, Report, TableBlock
from RadiomicsHCCLib.storage import write_text
from RadiomicsHCCLib.tables import key, write_table

PAGE = "report.html"
# Okabe and Ito's colours, which stay apart in colour blindness.
_COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#8C6D31",
    "#5E3C99",
    "#666666",
    "#B2182B",
)
_STYLE = {
    "font.size": 9,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "text.parse_math": False,  # users' names stay text
    "svg.fonttype": "none",  # so that a journal can edit it
    "svg.hashsalt": "radiomics-hcc",  # so that the same study gives the same file
}


def as_figure(plot: Plot) -> Figure:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        plot.draw(figure := Figure(plot.inches, layout="constrained"))
    return figure


def render_plot(plot: Plot, form: str = "svg", dpi: int = 100) -> bytes:
    # The warnings are of letters that the font used for layout lacks; the reader's browser has them.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):  # type: ignore[arg-type]
        as_figure(plot).savefig(
            file := io.BytesIO(), format=form, dpi=dpi, metadata={"Date": None} if form == "svg" else None
        )
    return file.getvalue()


def file_name(*parts: str) -> str:
    return "-".join(filter(None, (key(part).replace("_", "-")[:40] for part in parts)))


def unused_name(wanted: str, used: Sequence[str]) -> str:
    stem, _, suffix = wanted.rpartition(".")
    return next(
        name for name in (wanted, *(f"{stem}-{n}.{suffix}" for n in range(2, len(used) + 3))) if name not in used
    )


def write_report(report: Report, folder: Path) -> list[str]:
    """Write the page, its figures and its tables. Return their paths, relative to the folder."""
    files: list[str] = []
    sections = []
    for section in report.sections:
        items = []
        for block in section.blocks:
            item = {"kind": "text", "block": block}
            if isinstance(block, TableBlock):
                files.append(unused_name(f"tables/{file_name(section.prefix, block.name)}.csv", files))
                write_table(folder / files[-1], *block.in_full())
                item |= {"kind": "grid", "file": files[-1]}
            elif isinstance(block, Plot):
                files.append(unused_name(f"figures/{file_name(section.prefix, block.name)}.svg", files))
                write_text(folder / files[-1], (svg := render_plot(block)).decode())
                uri = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
                item |= {"kind": "plot", "file": files[-1], "uri": uri}
            items.append(item)
        if items:
            sections.append((section, [(kind, list(run)) for kind, run in groupby(items, lambda item: item["kind"])]))
    write_text(folder / PAGE, render("study/study.html.jinja", report=report, sections=sections))
    return [PAGE, *files]
