import re
from pathlib import Path

import cohortsplit

PAGE = Path(__file__).parents[2] / "docs" / "warnings.md"
VERDICTS = {"too_small", "no_signal"}  # A plan's verdict is its warning's code.


def test_the_manual_lists_exactly_the_codes_in_the_source():
    source = "".join(path.read_text("utf-8") for path in Path(cohortsplit.__file__).parent.rglob("*.py"))
    listed = "".join(re.findall(r"^- `[^:]*:", PAGE.read_text("utf-8"), re.MULTILINE))

    assert set(re.findall(r"`(\w+)`", listed)) == {
        *re.findall(r'(?:Notice|Mend|\.note)\(\s*"(\w+)"', source),
        *VERDICTS,
    }
