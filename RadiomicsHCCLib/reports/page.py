"""The report as one HTML page that needs no other file."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.reports.exam import MODELS_APART, SYNTHETIC_NOTICE, ExamReport
from RadiomicsHCCLib.terms import RESEARCH_USE


@dataclass(frozen=True)
class Figure:
    png: bytes
    caption: str

    @property
    def uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


@dataclass(frozen=True)
class Figures:
    key_images: list[Figure]
    charts: list[Figure]


def as_html(report: ExamReport, figures: Mapping[int, Figures], maps: Sequence[Sequence[Figure]] = ()) -> str:
    """Render the report. `figures` are by observation number, and each of `maps` is its slices and then its legend."""
    return render(
        "report.html.jinja",
        report=report,
        figures=figures,
        maps=list(zip(report.maps, maps, strict=True)),
        synthetic_notice=SYNTHETIC_NOTICE,
        models_apart=MODELS_APART,
    )


def render(template: str, **values: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(template).render(research_use=RESEARCH_USE, version=__version__, **values)
