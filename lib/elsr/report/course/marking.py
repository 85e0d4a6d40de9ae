"""Mark a class: read every submission, then run each student's answers in a kernel of their own."""

import csv
import html
import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import cpu_count
from nbformat.v4 import new_code_cell, new_notebook
from tqdm import tqdm

from elsr.files import inert
from elsr.report.course.answers import Answer, code_cells, exercises_in, find_answers, read_copy
from elsr.report.course.copies import EARLIER, exercise_cells
from elsr.report.execution import NotebookError, kernel_pool
from elsr.report.parameters import KERNEL, NotebookJob, stored_chapters
from elsr.tutorial.exercises import NOT_ATTEMPTED, WRONG, Verdict

NOT_MARKED = "not marked"
_SECONDS_TO_IMPORT = 120
_LONGEST_MESSAGE = 1000


@dataclass
class Submission:
    """One student's work. ``attempts`` has, for each exercise, the answer in each of the files."""

    student: str
    attempts: dict[str, dict[str, Answer]] = field(default_factory=dict)
    chapters: set[int] = field(default_factory=set)
    modules: dict[str, bytes] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def mark(folder: Path, chapters: Sequence[int], time_limit: int) -> list[tuple[str, str, Verdict]]:
    """Each student's verdict on each exercise of those chapters, or else of all handed in."""
    originals = stored_chapters()
    cells = [exercise_cells(chapter) for chapter in originals.values()]
    starters = {number: cell.source for chapter in cells for number, cell in chapter.items()}
    if unknown := set(chapters) - set(map(_chapter, starters)):
        raise ValueError(f"There is no chapter {min(unknown)} with exercises.")
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Name one that has a folder for each student.")
    entries = [path for path in sorted(folder.iterdir()) if _is_work(path.name)]
    if len([path for path in entries if path.stem in originals and path.suffix == ".ipynb"]) > 1:
        raise ValueError(f"{folder} holds one student's chapters. Name the folder above it.")
    students: dict[str, list[Path]] = {}
    for path in entries:
        if path.is_dir() or path.suffix.lower() in (".ipynb", ".py", ".zip"):
            students.setdefault(path.name if path.is_dir() else path.stem, []).append(path)
    submissions = [_read(name, places, starters) for name, places in students.items()]
    chosen = set(chapters) or {chapter for it in submissions for chapter in it.chapters}
    if not chosen or not submissions:
        raise ValueError(f"{folder} holds no copy of a chapter. Unpack any zip files first.")
    numbers = [number for number in starters if _chapter(number) in chosen]
    with kernel_pool(cpu_count()) as (pool, run):
        marked = pool.map(lambda it: _mark_one(it, numbers, run, time_limit), submissions)
        marks = list(tqdm(marked, "Marking", len(submissions), unit="student", disable=None))
    return [(name, n, its[n]) for name, its in zip(students, marks, strict=True) for n in numbers]


def as_csv(marks: Sequence[tuple[str, str, Verdict]]) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["student", "exercise", "result", "message"])
    for student, number, verdict in marks:
        message = html.unescape(re.sub("</?span>", "", verdict.message))[:_LONGEST_MESSAGE]
        table.writerow([inert(student), number, verdict.status, inert(" ".join(message.split()))])
    return text.getvalue().encode(errors="backslashreplace").decode()


def _chapter(number: str) -> int:
    return int(number.split(".")[0])


def _is_work(name: str) -> bool:
    return not name.startswith((".", "__")) and name not in (EARLIER, "site-packages")


def _read(student: str, places: list[Path], starters: dict[str, str]) -> Submission:
    submission = Submission(student)
    inside = [it for top in places for it in sorted(top.rglob("*")) if it.is_file()]
    for path in [it for it in places if it.is_file()] + inside:
        where, kind = path.relative_to(places[0].parent), path.suffix.lower()
        if not all(map(_is_work, where.parts)) or kind not in (".ipynb", ".py", ".zip"):
            continue
        try:
            if kind == ".zip":
                raise ValueError(f"{path.name} must be unpacked first.")
            copy = read_copy(path)
        except (ValueError, OSError) as error:
            submission.faults.append(str(error))
            continue
        if kind == ".py":
            submission.modules[path.name] = path.read_bytes()
        checks = [number for cell in code_cells(copy) for number in exercises_in(cell.source)]
        submission.chapters |= {_chapter(number) for number in checks if number in starters}
        for number, answer in find_answers(copy, starters).items():
            submission.attempts.setdefault(number, {})[where.as_posix()] = answer
    return submission


def _mark_one(
    submission: Submission, numbers: list[str], run: Callable[..., object], time_limit: int
) -> dict[str, Verdict]:
    marks = {}
    for number in numbers:
        if submission.faults:
            marks[number] = Verdict(NOT_MARKED, " ".join(submission.faults))
        elif _chapter(number) in submission.chapters:
            marks[number] = Verdict(NOT_ATTEMPTED, "There is no answer.")
        else:
            marks[number] = Verdict(NOT_ATTEMPTED, "This chapter was not handed in.")
    attempts = {n: submission.attempts[n] for n in numbers if n in submission.attempts}
    programs = {_program(answer) for files in attempts.values() for answer in files.values()}
    verdicts = _run(sorted(programs), submission.modules, run, time_limit)
    for number, files in attempts.items():
        each = {file: verdicts[_program(answer)] for file, answer in files.items()}
        marks[number] = next(iter(each.values()))
        if len({verdict.status for verdict in each.values()}) > 1:
            results = "; ".join(f"{file}: {verdict.status}" for file, verdict in each.items())
            marks[number] = Verdict(NOT_MARKED, f"The files disagree, so keep one. {results}.")
    return marks


def _program(answer: Answer) -> str:
    return repr((answer.number, [it.code for it in answer.needs], answer.source.strip()))


def _run(
    programs: list[str], modules: dict[str, bytes], run: Callable[..., object], time_limit: int
) -> dict[str, Verdict]:
    """Each program's verdict. If one ends the kernel, those after it get a new one."""
    verdicts: dict[str, Verdict] = {}
    while waiting := [program for program in programs if program not in verdicts]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as name:
            work = Path(name, "work")
            work.mkdir()
            for file, content in modules.items():
                (work / file).write_bytes(content)
            records = [Path(name, str(i)) for i in range(len(waiting))]
            # Our own imports come first, so that no file of the student's stands in for them.
            cells = ["import sys; here, sys.path = sys.path, [it for it in sys.path if it]"]
            cells += ["from elsr.report.course.running import run_answer; sys.path = here"]
            for program, record in zip(waiting, records, strict=True):
                cells.append(f"run_answer(*{program}, {time_limit}, {str(record)!r})")
            notebook = new_notebook(cells=list(map(new_code_cell, cells)), metadata=KERNEL)
            cause = ""
            try:
                job = NotebookJob("The kernel", notebook, {}, {}, folder=work)
                run(job, None, time_limit + _SECONDS_TO_IMPORT)
            except NotebookError as error:
                cause = str(error)
            if not records[0].exists():
                return verdicts | dict.fromkeys(waiting, Verdict(NOT_MARKED, cause))
            for program, record in zip(waiting, records, strict=True):
                if record.exists():
                    verdicts[program] = _verdict(record.read_text("utf-8", "replace"), time_limit)
    return verdicts


def _verdict(record: str, time_limit: int) -> Verdict:
    if record.startswith("Timeout"):
        return Verdict(WRONG, f"Your code ran for over {time_limit} seconds.")
    try:
        return Verdict(*json.loads(record))
    except (ValueError, TypeError):
        return Verdict(WRONG, "Your code made Python crash.")
