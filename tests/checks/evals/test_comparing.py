"""--save and --against."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.checks.evals.shop import open_shop
from tests.endpoints import Answer, OpenAIEndpoint
from tests.models.bench import shared_loop
from tests.support import write
from tui_console.base.errors import UserError
from tui_console.checks.evals.comparing import Outcome, compare

SENTENCES = [f"repay order {number}" for number in range(10)]
REFUND = Answer(calls=[("refund", {"order_id": 1})])


@shared_loop
@pytest.mark.parametrize(("misses", "p", "status"), [(5, 0.0625, 0), (6, 0.03125, 1)])
async def test_a_run_fails_only_when_it_is_worse_by_more_than_chance(run_eval, misses, p, status):
    open_shop(f'plugins = ["shop.py"]\n[[case]]\nsay = {SENTENCES}\ntool = "refund"')
    with OpenAIEndpoint(default=REFUND) as endpoint:
        await run_eval(endpoint, "--save", "before.json")
        endpoint.add(*["No."] * misses)
        done = await run_eval(endpoint, "--against", "before.json", "--jobs", "1", "--json")
    assert done.json["against"].items() >= {"better": [], "worse": SENTENCES[:misses], "p": p}.items()
    assert done.status == status


@shared_loop
async def test_another_file_is_neither_compared_with_nor_replaced(run_eval):
    path = open_shop()
    write("other.json", '{"cases": [{"say": "else", "model": "builtin", "ok": true}]}')
    with pytest.raises(UserError, match="is not a run"):
        await run_eval(None, "--model", "builtin", "--save", str(path))
    with pytest.raises(UserError, match="has no answer to any of these"):
        await run_eval(None, "--model", "builtin", "--against", "other.json")


runs = st.lists(st.builds(Outcome, say=st.sampled_from("abcdefgh"), model=st.just("m"), ok=st.none() | st.booleans()))


@given(runs, runs)
def test_a_comparison_is_the_same_from_either_side(one, other):
    forth, back = compare(one, other), compare(other, one)
    assert [(set(each.better), each.p) for each in forth] == [(set(each.worse), each.p) for each in back]
    assert all(0 < each.p <= 1 for each in forth)
