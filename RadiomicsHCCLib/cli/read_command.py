"""The `read` command, which does all that a reader does in the Slicer module."""

import argparse
import datetime
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases import history, undo
from RadiomicsHCCLib.cases.annotations import Caliper, Observation
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase, save
from RadiomicsHCCLib.cases.snapshots import Direction
from RadiomicsHCCLib.cli import console, course_options, report_command
from RadiomicsHCCLib.cli.assignments import parse_answers, split
from RadiomicsHCCLib.cli.case_commands import exams_as_json, exams_as_lines
from RadiomicsHCCLib.cli.image_commands import add_edge_options
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.reports.records import as_json
from RadiomicsHCCLib.storage import from_json
from RadiomicsHCCLib.terms import Agent, Phase
from RadiomicsHCCLib.workflows.case import (
    aligning,
    case_regions,
    confirming,
    editing,
    enhancing,
    follow_up,
    liver_volumes,
    outlining,
    subtracting,
    treating,
)
from RadiomicsHCCLib.workflows.files.image_files import read_liver
from RadiomicsHCCLib.workflows.reader_study.screening import refuse_identifiers
from RadiomicsHCCLib.workflows.report import reporting

_ABOUT_AN_OBSERVATION = (
    *("answer", "usual", "liver_segment", "outline", "accept_outline", "size_from_outline", "redraw", "edge"),
    *("outside_size", "comparable", "same_as", "delete", "liver_sample", "viable_diameter", "accept_caliper"),
)
_CHOOSING = {"case", "reader", "round", "exam", "json", "run"}


def add_commands(commands: console.Commands) -> None:
    parser = console.add_command(commands, "read", read)
    parser.add_argument("case", metavar="CASE", type=Path, help="the folder of the case")
    console.add_reader_options(parser)
    console.add_json_option(parser)
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}

    add = parser.add_mutually_exclusive_group().add_argument
    step: dict[str, Any] = {"dest": "step", "action": "store_const"}
    add("--undo", const=Direction.UNDO, help="take back this reader's last change to the read", **step)
    add("--redo", const=Direction.REDO, help="make the last change that was undone again", **step)

    add = parser.add_argument_group("the exam").add_argument
    add("--phase", metavar="IMAGE=PHASE", help="set or confirm an image's phase, as in image2=arterial", **several)
    add("--confirm", action="store_true", help="confirm the exam's proposed phases and contrast agent")
    add("--agent", type=Agent, choices=list(Agent), help="confirm the contrast agent")
    add("--date", type=console.date, help="set the exam's date, YYYY-MM-DD")
    add("--modality", type=console.modality, help="set the exam's modality, mr or ct")
    add("--patient", metavar="NAME=VALUE", help="answer questions about the patient, as in cirrhosis=yes", **several)

    group = parser.add_argument_group("the liver")
    group.add_argument("--liver-volume", action="store_true", help="give its volume and the tumor burden")
    add = group.add_mutually_exclusive_group().add_argument
    add("--liver", metavar="MASK", type=Path, help="use this mask of the liver, drawn on the --on image")
    add("--automatic-liver", action="store_true", help="go back to the automatic outline of the liver")
    console.add_weights_option(parser)

    add = parser.add_argument_group("registration").add_argument
    add("--prior", metavar="DATE_OR_ID", help="the exam to compare with (default: the one before)")
    add("--register", action="store_true", help="register the prior exam, and locate each observation on it")
    add("--align-phases", action="store_true", help="register the exam's phases to each other")
    add("--subtract", action="store_true", help="align the phases, and compute the subtractions that the exam lacks")
    add("--nudge", metavar="X,Y,Z", type=console.point, help="shift the registered positions on the prior (mm)")

    observation = parser.add_argument_group("an observation")
    add = observation.add_argument
    add("--observation", metavar="N", type=int, help="the one to change; without it, --diameter or --size adds one")
    add("--new", action="store_true", help="add an observation without a size, such as tumor in vein")
    add("--diameter", metavar="X1,Y1,Z1,X2,Y2,Z2", type=console.line, help="measure and outline it from this line")
    add("--on", metavar="PHASE_OR_IMAGE", help="the image that a caliper or mask lies on (default: portal phase)")
    about = "measure its enhancing part along this line (default --on: arterial phase)"
    add("--viable-diameter", metavar="X1,Y1,Z1,X2,Y2,Z2", type=console.line, help=about)
    add("--no-outline", action="store_true", help="measure with --diameter, but make no outline")
    add("--redraw", action="store_true", help="outline it again from its caliper, even if it was accepted or edited")
    add("--size", metavar="MM", type=float, help="give its size without a caliper, or 0 if it is not visible")
    add("--outline", metavar="MASK", type=Path, help="take its outline from this mask file")
    add("--segment", metavar="NAME_OR_LABEL", help="the segment to take, if the --outline file has several")
    add_edge_options(observation)
    add("--accept-outline", action="store_true", help="confirm that you have checked its outline")
    add("--size-from-outline", action="store_true", help="take the outline's longest in-plane diameter as the size")
    add("--enhancement", action="store_true", help="print the intensity of lesion and nearby liver in each phase")
    add("--liver-sample", metavar="X,Y,Z", type=console.point, help="sample that liver at this point of the --on image")
    add("--liver-segment", help="the Couinaud segments that it lies in (I to VIII, IVa, IVb), as in VII or V/VI")
    add("--usual", action="store_true", help="answer: untreated, adequate images, no tumor in vein, not benign")
    add("--answer", metavar="NAME=VALUE", help="answer questions, as in aphe=nonrim washout=portal,delayed", **several)
    add("--comparable", choices=("yes", "no"), help="whether later growth may be judged against this exam")
    about = "give its size on an earlier CT or MRI that is not in the case; DATE= removes that size"
    add("--outside-size", metavar="DATE=MM", help=about, **several)
    add("--accept-caliper", action="store_true", help="store the caliper that --register proposed, once checked")
    add("--same-as", metavar="N", type=int, help="confirm that it is observation N of an earlier exam")
    add("--delete", action="store_true", help="remove the observation from this exam")
    course_options.add_options(parser)
    report_command.add_wording_options(parser)


def read(arguments: argparse.Namespace) -> None:
    """Add observations and answers to a case, and print the results. Nothing is saved unless all input is valid."""
    before = console.open_for_reader(arguments.case, arguments)
    before.require_own_images()
    exam_id = before.case.exam(arguments.exam).id
    if arguments.step:
        before = _undo_or_redo(before, arguments)
    opened = _change_exam(before, exam_id, arguments)
    exam = opened.case.exam(exam_id)
    if arguments.subtract and (reason := subtracting.why_none(exam)):
        raise InputError(reason)
    prior = _prior(opened, exam, arguments)
    opened = _change_observation(opened, exam_id, arguments)
    opened = course_options.change_course(opened, exam, arguments)
    if prior and arguments.nudge:
        opened = aligning.set_nudge(opened, exam, prior, arguments.nudge)
    opened = report_command.change_wording(opened, exam_id, arguments)
    refuse_identifiers(before, opened)
    progress = console.stderr_progress()
    opened = save(before, _change_liver(opened, exam, arguments, progress))

    volumes = liver_volumes.liver_volumes(opened, exam)
    to_register = prior if arguments.register else None
    phases = aligning.align_phases(opened, exam, progress, to_register) if arguments.align_phases else {}
    unsubtracted = subtracting.compute_subtractions(opened, exam, progress) if arguments.subtract else {}
    if to_register and not arguments.align_phases:
        aligning.register_prior(opened, exam, to_register, progress)
    followed = {
        each.number: follow_up.follow(opened, each, exam, prior)
        for each in history.observations_on(opened, exam)
        if prior and _is_to_follow(each, before, arguments)
    }
    quality = follow_up.prior_quality(opened, exam, prior)
    curves = {
        each.number: enhancing.enhancement(opened, each.number, exam)
        for each in history.observations_on(opened, exam)
        if arguments.enhancement
    }
    report_command.warn_of_wording(reporting.scored(opened, exam))
    if arguments.json:
        state: dict[str, object] = {"enhancement": curves} if arguments.enhancement else {}
        state |= {"exams": exams_as_json(opened.folder, opened.case), "registration": quality, "phases": phases}
        state["liver"] = volumes
        state |= {"not_subtracted": unsubtracted} if arguments.subtract else {}
        state["on_prior"] = {number: each._asdict() for number, each in followed.items()}
        console.print_json(as_json(reporting.full_report(opened, exam)) | state)
        return
    print(*exams_as_lines(opened.folder, opened.case), sep="\n")
    for image_id, reason in unsubtracted.items():
        print(f"{image_id} has no subtraction. {reason}")
    for name, each in {**phases, **({"the prior": quality} if quality else {})}.items():
        print(f"Registration of {name}:", "holds." if each.ok else " ".join(("failed.", *each.problems)))
    if volumes:
        print(*volumes.lines(), sep="\n  ")
    for line in _observation_lines(opened, exam, followed if quality else {}):
        print(line)
    for line in course_options.course_lines(opened, exam, arguments.staging):
        print(line)
    for number, curve in curves.items():
        lines = curve.lines() if curve else ["It needs a caliper."]
        print(f"\nEnhancement of observation {number}:", *lines, sep="\n  ")


def _is_to_follow(observation: Observation, before: OpenCase, arguments: argparse.Namespace) -> bool:
    """Whether to seek it on the prior. That reads images, so a change does it only for what it has measured anew."""

    def calipers(of: Observation) -> set[Caliper]:
        return {each.caliper for each in of.sightings.values() if each.caliper}

    given = console.given_options(arguments) - _CHOOSING - {"observation"}
    if not given or given & {"register", "prior", "nudge"}:
        return bool(calipers(observation))
    known = (calipers(each) for each in before.annotations.observations if each.number == observation.number)
    return bool(calipers(observation).difference(*known))


def _undo_or_redo(opened: OpenCase, arguments: argparse.Namespace) -> OpenCase:
    if console.given_options(arguments) - {"step", *_CHOOSING}:
        raise InputError(f"Give --{arguments.step} by itself, so that it is plain which change it applies to.")
    opened, step = undo.take_step(opened, arguments.step)
    print(f"{'Undid' if arguments.step is Direction.UNDO else 'Redid'} {step.words}.", file=sys.stderr)
    return opened


def _change_exam(opened: OpenCase, exam_id: str, arguments: argparse.Namespace) -> OpenCase:
    changes = {name: getattr(arguments, name) for name in ("agent", "date", "modality") if getattr(arguments, name)}
    opened = editing.correct_exam(opened, exam_id, **changes)
    for image_id, phase in map(split, arguments.phase):
        opened = editing.assign_phase(opened, image_id, from_json(Phase, phase, "The phase"))
    if arguments.confirm:
        opened = confirming.confirm_proposals(opened, exam_id)
    if arguments.patient:
        given = history.patient_answers(opened, opened.case.exam(exam_id))
        opened = editing.answer_patient(opened, exam_id, **parse_answers(given, arguments.patient))
    return opened


def _change_liver(opened: OpenCase, exam: Exam, arguments: argparse.Namespace, progress: Progress) -> OpenCase:
    if arguments.liver:
        image_id = _image_id(exam, arguments.on)
        liver = read_liver(arguments.liver, opened.mask_reference(image_id))
        opened = case_regions.store_liver(opened, image_id, liver)
    if not (arguments.liver_volume or arguments.automatic_liver):
        return opened
    console.fetch_weights_if_allowed(arguments)
    opened = liver_volumes.use_automatic_liver(opened, exam) if arguments.automatic_liver else opened
    return case_regions.use_liver(opened, liver_volumes.outline_whole_liver(opened, exam, progress))


def _change_observation(opened: OpenCase, exam_id: str, arguments: argparse.Namespace) -> OpenCase:
    number = arguments.observation
    if number is None:
        if not (arguments.new or arguments.diameter or arguments.outline or arguments.size is not None):
            if any(getattr(arguments, name) for name in _ABOUT_AN_OBSERVATION):
                raise InputError("Say which observation, with --observation N, or add one with --diameter or --new.")
            return opened
        opened, number = editing.add_observation(opened, exam_id)
    opened.annotations.observation(number)
    if arguments.delete:
        return editing.remove_sighting(opened, number, exam_id)
    if arguments.liver_segment is not None:
        opened = editing.set_liver_segments(opened, number, arguments.liver_segment)
    if arguments.liver_sample:
        image_id = _image_id(opened.case.exam(exam_id), arguments.on)
        opened = enhancing.move_liver_sample(opened, number, image_id, arguments.liver_sample)
    if arguments.comparable:
        opened = editing.change_sighting(opened, number, exam_id, comparable=arguments.comparable == "yes")
    for day, size in map(split, arguments.outside_size):
        date = from_json(datetime.date, day, "The date")
        if size:
            opened = editing.add_outside_size(opened, number, exam_id, date, _millimetres(size), comparable=True)
        else:
            opened = editing.remove_outside_size(opened, number, date)
    if arguments.same_as:
        opened, number = editing.merge_observations(opened, number, arguments.same_as), arguments.same_as
    if arguments.accept_caliper:
        exam = opened.case.exam(exam_id)
        caliper = follow_up.require_proposed_caliper(opened, exam, _prior(opened, exam, arguments), number)
        opened = follow_up.accept_caliper(opened, exam, number, caliper)
    if arguments.usual:
        opened = editing.answer_as_usual(opened, number, exam_id)
    if answers := parse_answers(opened.sighting(number, exam_id).answers, arguments.answer):
        opened = editing.answer(opened, number, exam_id, **answers)
    if arguments.viable_diameter:
        exam = opened.case.exam(exam_id)
        arterial = exam.image_of(Phase.ARTERIAL)
        image_id = arterial.id if arterial and not arguments.on else _image_id(exam, arguments.on)
        opened = treating.measure_viable(opened, number, Caliper(image_id, *arguments.viable_diameter))
    # Outlining comes last because it writes a file, which a later error would leave behind.
    return _measure_and_outline(opened, number, opened.case.exam(exam_id), arguments)


def _measure_and_outline(opened: OpenCase, number: int, exam: Exam, arguments: argparse.Namespace) -> OpenCase:
    if sum((bool(arguments.diameter), arguments.size is not None, arguments.size_from_outline)) > 1:
        raise InputError("Give one of --diameter, --size and --size-from-outline.")
    if arguments.size is not None:
        opened = editing.state_size(opened, number, exam.id, arguments.size)
    if arguments.diameter:
        opened = editing.measure(opened, number, Caliper(_image_id(exam, arguments.on), *arguments.diameter))
    sighting = opened.sighting(number, exam.id)
    spared = outlining.is_readers_own(sighting.outline) or arguments.no_outline or arguments.outline
    if arguments.redraw or (arguments.diameter and not spared):
        if sighting.caliper is None:
            raise InputError(f"Observation {number} has no caliper to outline it from. Give --diameter.")
        opened = outlining.attach(opened, number, outlining.draw_outline(opened, number, sighting.caliper))
    if arguments.outline:
        outline = outlining.outline_from_file(
            opened, number, _image_id(exam, arguments.on), arguments.outline, arguments.segment
        )
        opened = outlining.attach(opened, number, outline)
    if arguments.edge:
        drawn = opened.sighting(number, exam.id).outline
        image_id = drawn.image if drawn and arguments.on is None else _image_id(exam, arguments.on)
        opened = outlining.correct_outline(opened, number, image_id, arguments.edge)
    if arguments.size_from_outline:
        opened = editing.measure(opened, number, outlining.outline_caliper(opened, number, exam.id))
    return outlining.accept_outline(opened, number, exam.id) if arguments.accept_outline else opened


def _millimetres(text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"'{text}' is not a size in millimetres.") from error


def _image_id(exam: Exam, phase_or_id: str | None) -> str:
    if phase_or_id is None:
        return exam.reference_image.id
    found = [image.id for image in exam.images if phase_or_id in (image.id, image.phase, exam.phase_of(image))]
    if len(found) != 1:
        known = ", ".join(f"{image.id} ({image.phase})" for image in exam.images)
        raise InputError(f"'{phase_or_id}' names {len(found) or 'no'} images of the {exam.label}, which has {known}.")
    return found[0]


def _prior(opened: OpenCase, exam: Exam, arguments: argparse.Namespace) -> Exam | None:
    earlier = opened.case.exams_before(exam)
    if arguments.prior and opened.case.exam(arguments.prior) not in earlier:
        raise InputError(f"'{arguments.prior}' is not dated before the {exam.label}.")
    if not earlier and (arguments.register or arguments.nudge):
        raise InputError(f"{opened.folder} has no exam dated before the {exam.label}. Import one, or set its date.")
    return opened.case.exam(arguments.prior) if arguments.prior else next(reversed(earlier), None)


def _observation_lines(opened: OpenCase, exam: Exam, followed: dict[int, follow_up.Followed]) -> Iterator[str]:
    for each in reporting.scored(opened, exam).observations:
        yield f"\n{each.title} on the {exam.label}: {each.size}. {dict(each.findings()).get('Growth', '')}"
        if outline := each.visits[-1].sighting.outline:
            state = "accepted" if opened.is_accepted(outline) else "not accepted"
            yield f"  Outline, {state}: {opened.outline_path(outline)}"
            yield f"  {outline.making}."
        if found := followed.get(each.observation.number):
            spot = found.spot
            for name, place in (("Here", spot.here), ("On the prior", spot.there)):
                yield f"  {name}: {','.join(f'{value:.1f}' for value in place) if place else spot.reason}"
            if match := found.proposal:
                yield f"  It may be the prior's observation {match.earlier_number}; confirm with --same-as."
            if caliper := found.caliper:
                ends = ",".join(f"{value:.1f}" for value in (*caliper.start, *caliper.end))
                yield f"  Proposed on {caliper.image}: {caliper.length_mm:.1f} mm, from and to {ends}."
                yield "  Check that caliper, and store it with --accept-caliper."
        for statement in each.statements:
            yield " ".join(
                (f"  {statement.guideline.title}: {statement.headline}.", statement.reason, *statement.cautions)
            )
