"""Plant a seeded sample of small faults, one at a time, and count those that the tests catch.

    python -m benchmarks.mutants [DIRECTORY ...] [--sample 200] [--seed 0] [--budget 20] [--tests PATH ...]

The faults are mutmut's, anywhere but in docstrings, annotations and TYPE_CHECKING blocks. They go into a
scratch copy of the tree. One run under coverage finds the tests that reach each line, and each mutant then
meets only those, in a forked process. Doubt counts against the tests: a mutant survives if no test reaches it
or if its budget runs out, and a failure counts only if that test passes alone on the true source.
"""

import argparse
import difflib
import json
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import cache_from_source
from pathlib import Path

import coverage
import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

ROOT = Path(__file__).parents[1]
PACKAGES = [f"src/cohortsplit/{name}" for name in ("evaluation", "study", "report")]
HEAVY = (
    *("cattrs", "cyclopts", "jinja2", "matplotlib.backends.backend_svg", "matplotlib.figure", "numba"),
    *("pandas", "pyarrow.csv", "rich.progress", "scipy.interpolate", "scipy.stats", "sklearn.ensemble"),
    *("sklearn.linear_model", "sklearn.model_selection", "sklearn.svm"),
)
IMPORT, TIMEOUT = "import", "timeout"
# Whole studies: too dear ever to look promising, but they see every word, so they run beyond the budget.
TRANSCRIPTS = "tests/claims/test_transcripts.py"


@dataclass(frozen=True)
class Mutant:
    path: str
    operator: str
    lines: range
    statement_start: int
    module: cst.Module
    node: cst.CSTNode
    replacement: cst.CSTNode

    def code(self) -> str:
        return self.module.deep_replace(self.node, self.replacement).code


def mutants_of(path: str) -> Iterator[Mutant]:
    wrapper = MetadataWrapper(cst.parse_module(Path(path).read_text(encoding="utf-8")))
    spans = wrapper.resolve(PositionProvider)

    def walk(node: cst.CSTNode, start: int) -> Iterator[Mutant]:
        docstring = isinstance(node, cst.Expr) and isinstance(node.value, cst.SimpleString)
        typing_only = isinstance(node, cst.If) and getattr(node.test, "value", None) == "TYPE_CHECKING"
        if docstring or typing_only or isinstance(node, cst.Annotation) or node not in spans:
            return
        lines = range(spans[node].start.line, spans[node].end.line + 1)
        start = lines.start if isinstance(node, cst.BaseStatement) else start
        for kind, name, operator in mutation_operators:
            for replacement in operator(node) if isinstance(node, kind) else ():
                yield Mutant(path, name, lines, start, wrapper.module, node, replacement)
        for child in node.children:
            yield from walk(child, start)

    return walk(wrapper.module, 1)


def forked(work: Callable[[], object], seconds: int) -> object:
    """What ``work`` returns in a child process with this much CPU time, or None if the child crashed."""
    with tempfile.TemporaryFile("w+") as answer:
        sys.stdout.flush()
        if not (child := os.fork()):
            try:
                os.setsid()
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
                signal.alarm(10 * seconds)  # A deadlock uses no CPU.
                with Path("pytest.log").open("w") as log:
                    os.dup2(log.fileno(), 1)
                    os.dup2(log.fileno(), 2)
                json.dump(work(), answer)
                answer.flush()
            except BaseException:
                sys.excepthook(*sys.exc_info())
            finally:
                sys.stdout.flush()
                os._exit(0)
        try:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)  # Its workers too.
        answer.seek(0)
        return TIMEOUT if -status in (signal.SIGXCPU, signal.SIGALRM) else json.loads(answer.read() or "null")


def run_pytest(arguments: list[str], plugin: object) -> int:
    # Plugins' libraries may be imported already, which pytest would warn of.
    options = ["-q", "--tb=line", "--basetemp=.tmp", "-W", "ignore::pytest.PytestAssertRewriteWarning"]
    options += ["-m", "not slow and not manual", "-p", "no:cacheprovider"]
    return pytest.main([*options, *arguments], plugins=[plugin])


class Survey:
    """Record the lines and CPU time of each test, and of each fixture that tests share."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self.coverage = coverage.Coverage(data_file=None, config_file=False, include=paths)
        self.coverage.set_option("run:core", "ctrace")  # sys.monitoring reports a line only once.
        self.seconds: dict[str, float] = defaultdict(float)
        self.shared: dict[str, list[str]] = {}
        self.unusable: set[str] = set()
        self.stack = [""]

    @contextmanager
    def context(self, name: str) -> Iterator[None]:
        self.coverage.switch_context(name)
        self.stack.append(name)
        start = time.process_time()
        try:
            yield
        finally:
            spent = time.process_time() - start
            self.seconds[self.stack.pop()] += spent
            self.seconds[self.stack[-1]] -= spent
            self.coverage.switch_context(self.stack[-1])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        definitions = (d for found in item._fixtureinfo.name2fixturedefs.values() for d in found)
        self.shared[item.nodeid] = [f"{d.baseid}:{d.argname}" for d in definitions if d.scope != "function"]
        with self.context(item.nodeid):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        own = fixturedef.scope == "function"
        with self.context(self.stack[-1] if own else f"{fixturedef.baseid}:{fixturedef.argname}"):
            return (yield)

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.unusable.add(report.nodeid)

    def run(self, tests: list[str]) -> dict:
        self.coverage.start()
        with self.context(IMPORT):
            for path in self.paths:
                module = import_module(
                    ".".join(Path(path).with_suffix("").parts[1:]).removesuffix(".__init__")
                )
                assert Path(module.__file__).samefile(path), "The scratch copy is not the one imported."
        status = run_pytest(tests, self)
        self.coverage.stop()
        assert status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        data = self.coverage.get_data()
        return {
            "contexts": {path: data.contexts_by_lineno(str(Path(path).resolve())) for path in self.paths},
            "seconds": self.seconds,
            "shared": {test: used for test, used in self.shared.items() if test not in self.unusable},
            "n_unusable": len(self.unusable),
        }


class Trial:
    """Run these tests in this order, up to the first failure."""

    def __init__(self, tests: list[str]) -> None:
        self.tests, self.failed = tests, ""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[test] for test in self.tests if test in by_id]

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed = report.nodeid

    def run(self) -> str:
        """The test that failed, if any. The first is blamed if they cannot even be imported."""
        status = run_pytest(["-x", *dict.fromkeys(map(file_of, self.tests))], self)
        return self.failed or ("" if status == pytest.ExitCode.OK else self.tests[0])


def file_of(test: str) -> str:
    return test.partition("::")[0]


@cache
def passes_alone(test: str) -> bool:
    return forked(Trial([test]).run, 600) == ""


class Suite:
    """The tests that pass on the true source, and where they go."""

    def __init__(self, survey: dict) -> None:
        self.contexts, self.seconds, self.shared = survey["contexts"], survey["seconds"], survey["shared"]
        self.users: dict[str, set[str]] = defaultdict(set)
        for test, fixtures in self.shared.items():
            for context in (test, *fixtures):
                self.users[context].add(test)
        self.lines_in = {
            path: Counter(test for found in lines.values() for test in self.tests_of(found))
            for path, lines in self.contexts.items()
        }
        self.lines = sum(self.lines_in.values(), Counter())
        self.catches: dict[str, list[str]] = defaultdict(list)

    def tests_of(self, contexts: list[str]) -> set[str]:
        return {test for context in contexts for test in self.users[context]}

    def reaching(self, mutant: Mutant) -> set[str]:
        # A line that only continues a statement may have no event of its own.
        for lines in (mutant.lines, range(mutant.statement_start, mutant.lines.stop)):
            if found := [c for line in lines for c in self.contexts[mutant.path].get(str(line), ())]:
                break
        if IMPORT not in found and "" not in found:
            return self.tests_of(found)
        package = [path for path in self.lines_in if Path(path).parent == Path(mutant.path).parent]
        return {test for path in package for test in self.lines_in[path]} or set(self.lines)

    def choose(self, tests: set[str], path: str, budget: float) -> tuple[list[str], float]:
        """The most promising tests that fit the budget, and their CPU time."""

        def cost_per_promise(test: str) -> tuple[float, str]:
            cost = sum(self.seconds.get(c, 0) / len(self.users[c]) for c in (test, *self.shared[test]))
            focus = (self.lines_in[path][test] + 0.1) / (self.lines[test] + 1) ** 0.5
            record = 1 + len(self.catches[test]) + 4 * self.catches[test].count(path)
            return (cost + 0.05) / focus / record, test

        by_file, paid, spent = defaultdict(list), set(), 0.0
        for test in sorted(tests, key=cost_per_promise):
            cost = sum(self.seconds.get(c, 0) for c in {test, *self.shared[test]} - paid)
            if not by_file or spent + cost <= budget or file_of(test) == TRANSCRIPTS:
                by_file[file_of(test)].append(test)  # Together, so that their fixtures are made once.
                paid |= {test, *self.shared[test]}
                spent += cost
        return [test for group in by_file.values() for test in group], spent

    def judge(self, mutant: Mutant, code: str, budget: float) -> tuple[bool, str]:
        """Whether the mutant is caught, and how or why not."""
        tests = self.reaching(mutant)
        while tests:
            chosen, seconds = self.choose(tests, mutant.path, budget)
            with planted(Path(mutant.path), code):
                failed = forked(Trial(chosen).run, round(60 + 3 * seconds))
            if failed == "":
                return False, f"passed {len(chosen)} of the {len(tests)} tests that reach it"
            if failed in (None, TIMEOUT):
                sound = forked(Trial(chosen).run, round(60 + 3 * seconds)) == ""
                return sound, (failed or "crash") if sound else "its tests fail on the true source too"
            if passes_alone(failed):
                self.catches[failed].append(mutant.path)
                return True, failed
            tests.remove(failed)
        return False, "no test reaches it"


@contextmanager
def planted(path: Path, code: str) -> Iterator[None]:
    def write(text: str) -> None:
        path.write_text(text, encoding="utf-8")
        Path(cache_from_source(str(path))).unlink(missing_ok=True)  # It is checked only to the second.

    true = path.read_text(encoding="utf-8")
    write(code)
    try:
        yield
    finally:
        write(true)


def sample(population: list[Mutant], size: int, seed: int) -> list[tuple[Mutant, str]]:
    """Mutants with their code. One that is not Python, or is no change, is no fault."""
    drawn = []
    for mutant in random.Random(seed).sample(population, len(population)):
        with suppress(SyntaxError, cst.CSTValidationError):
            compile(code := mutant.code(), mutant.path, "exec")
            drawn += [(mutant, code)] if code != mutant.module.code else []
        if len(drawn) == size:
            break
    return drawn


def measure(options: argparse.Namespace) -> None:
    paths = sorted({str(path) for folder in options.directories for path in Path(folder).rglob("*.py")})
    if not (population := [mutant for path in paths for mutant in mutants_of(path)]):
        sys.exit(f"There is nothing to mutate in {', '.join(options.directories)}.")
    drawn = sample(population, options.sample, options.seed)
    for name in HEAVY:
        import_module(name)
    if not isinstance(survey := forked(lambda: Survey(paths).run(options.tests), 3600), dict):
        sys.exit(f"The tests could not be run:\n{Path('pytest.log').read_text()[-3000:]}")
    suite, caught, tried = Suite(survey), Counter(), Counter(mutant.operator for mutant, _ in drawn)
    print(f"{len(suite.shared)} tests take part. {survey['n_unusable']} were skipped or fail as it is.")
    for number, (mutant, code) in enumerate(drawn, start=1):
        found, how = suite.judge(mutant, code, options.budget)
        caught[mutant.operator] += found
        print(f"{number:>3} {'caught' if found else 'SURVIVED'} {mutant.path}:{mutant.lines.start}: {how}")
        if not found:
            diff = list(difflib.unified_diff(mutant.module.code.splitlines(), code.splitlines(), n=0))[2:]
            print(*(f"      {line[0]} {line[1:].strip()}" for line in diff if line[0] != "@"), sep="\n")
    print(*(f"{name}: {caught[name]} of {count}" for name, count in tried.most_common()), sep="\n")
    print(
        f"Caught {caught.total()} of {len(drawn)} ({caught.total() / len(drawn):.1%}), drawn with seed "
        f"{options.seed} from {len(population):,} mutants, in {sum(os.times()[:4]) / 60:.1f} CPU minutes."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("directories", nargs="*", default=PACKAGES, help="folders under src/")
    parser.add_argument("--sample", type=int, default=200, help="the number of mutants")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=float, default=20, help="CPU seconds of tests for a mutant, or inf")
    parser.add_argument("--tests", nargs="*", default=[], help="default: the quick suite")
    options = parser.parse_args()
    if options.sample < 1:
        parser.error("--sample must be at least 1")
    folders = [Path(folder).resolve() for folder in options.directories]
    if not all(folder.is_relative_to(ROOT / "src") for folder in folders):
        parser.error(f"the directories must lie in {ROOT / 'src'}")
    options.directories = [str(folder.relative_to(ROOT)) for folder in folders]
    with tempfile.TemporaryDirectory(prefix="mutants-") as scratch:
        shutil.copytree(
            ROOT, scratch, ignore=shutil.ignore_patterns(".*", "*.pyc", "site"), dirs_exist_ok=True
        )
        os.chdir(scratch)
        sys.path.insert(0, source := str(Path("src").resolve()))
        os.environ |= {"PYTHONPATH": source, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        measure(options)


if __name__ == "__main__":
    main()
