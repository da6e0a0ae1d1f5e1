"""The examples of docs/context.md."""

import re
from pathlib import Path

import pytest

from audit.reading.meaning import Question, read_claims, read_context

PAGE = (Path(__file__).parents[2] / "docs" / "context.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```audit\n(.*?)```", PAGE, re.S)
CONTEXT = BLOCKS[-1]


def rows(heading):
    tables = re.findall(rf"^\| written \| {heading}.*\n.*\n((?:\|.*\n)+)", PAGE, re.M)
    assert tables
    return [[cell.strip(" `") for cell in row[1:-1].split(" | ")] for table in tables for row in table.splitlines()]


def formulas(latex):
    return [claim.judgement.formula for claim in read_claims(CONTEXT, latex)]


@pytest.mark.parametrize("block", BLOCKS, ids=range(len(BLOCKS)))
def test_every_line_of_an_example_takes_effect(block):
    scope = read_context(block)
    context = scope.context()
    lines = {said.span.line for said in (*context.declarations, *context.hypotheses)}
    starts = block.count("define V_{T+1}")
    assert len(lines) + len(scope.rules) + starts == len(block.splitlines())


@pytest.mark.parametrize(("written", "meant"), rows("read as"))
def test_both_sides_of_a_row_are_one_claim(written, meant):
    assert formulas(written) == formulas(meant)
    assert not read_claims(CONTEXT, written)[0].rivals


@pytest.mark.parametrize(("written", "first", "second"), rows("one reading"))
def test_an_ambiguous_formula_has_both_readings(written, first, second):
    (claim,) = read_claims(CONTEXT, written)
    assert [reading.formula for reading in (claim.judgement, *claim.rivals)] == formulas(first) + formulas(second)
    assert "unclear" in claim.doubt


@pytest.mark.parametrize(("written", "words"), rows("the audit says"))
def test_the_questions(written, words):
    with pytest.raises(Question, match=words) as raised:
        read_claims(CONTEXT, written)
    assert raised.value.fix and not raised.value.ill_shaped
