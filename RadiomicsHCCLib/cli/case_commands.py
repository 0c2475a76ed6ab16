"""The command `import`, and the listing of a case's exams."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from RadiomicsHCCLib.cases.case import Case, CaseImage
from RadiomicsHCCLib.cli import console
from RadiomicsHCCLib.workflows.case import subtracting
from RadiomicsHCCLib.workflows.case.editing import exam_warnings
from RadiomicsHCCLib.workflows.case.importing import Overrides, import_images


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "import", import_sources)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", type=Path, help="a DICOM folder, zip or image file")
    parser.add_argument(
        "--case", required=True, type=Path, help="a new folder for the case, or an existing case to add to"
    )
    parser.add_argument("--date", type=console.date, help="the exam's date, YYYY-MM-DD, where the files do not say")
    console.add_modality_option(parser)
    parser.add_argument("--same-patient", action="store_true", help="confirm that differing names are one patient's")
    console.add_json_option(parser)


def import_sources(arguments: argparse.Namespace) -> None:
    """Bring DICOM folders, zips or image files into a case."""
    overrides = Overrides(arguments.date, arguments.modality, same_patient=arguments.same_patient)
    imported = import_images(arguments.sources, arguments.case, overrides, console.stderr_progress())
    if arguments.json:
        exams = exams_as_json(imported.folder, imported.case)
        console.print_json({"exams": exams, "skipped": imported.skipped, "restored": imported.restored})
    else:
        print(*exams_as_lines(imported.folder, imported.case), sep="\n")
        if imported.restored:
            print(f"Put back {imported.restored} of the case's images, whose files were missing or changed.")
        if imported.relisted:
            print(f"Found {imported.relisted} of the case's own images again. Confirm their phases and agent again.")
        for skipped in imported.skipped:
            print(f"Left out: {skipped.source}. {skipped.reason}")


def exams_as_json(folder: Path, case: Case) -> list[dict[str, object]]:
    def image_json(image: CaseImage) -> dict[str, object]:
        details = {name: getattr(image, name) for name in ("id", "description", "proposal", "acquired", "notes")}
        return {"phase": image.phase, "path": folder / image.file, **details}

    def subtraction_json(each: subtracting.Subtraction) -> dict[str, object]:
        details = {name: getattr(each, name) for name in ("id", "phase", "computed", "label", "source")}
        return {"path": folder / each.file, **details}

    return [
        {name: getattr(exam, name) for name in ("id", "date", "modality", "agent", "proposed_agent")}
        | {"images": list(map(image_json, exam.images))}
        | {"subtractions": list(map(subtraction_json, subtracting.listed(folder, exam)))}
        for exam in case.by_date
    ]


def exams_as_lines(folder: Path, case: Case) -> Iterator[str]:
    for exam in case.by_date:
        agent = exam.agent.label if exam.agent else f"agent not confirmed. {exam.agent_reason}".strip()
        yield f"{exam.id}: {exam.label}{' (synthetic)' if exam.synthetic else ''}, {agent}"
        for image in exam.images:
            proposal = image.proposal
            why = f"{proposal.phase.label}, {proposal.confidence} confidence. {proposal.reason}"
            yield f"  {image.id:8} {image.phase:14} {image.description}"
            yield f"{'':26}{'Set by a reader.' if image.phase_confirmed else 'Proposed: ' + why}"
        for each in subtracting.listed(folder, exam):
            yield f"  To look at only: {each.label}, in {each.file}"
    yield from dict.fromkeys(f"Note: {doubt}" for exam in case.by_date for doubt in exam_warnings(folder, case, exam))
