"""Steps on a server that checks nothing."""

from tests.checks.shop import LAX, run_all
from tests.support import write

STEPS = {
    "our own message": ('call = "double"\narguments = { n = "abc" }\nerror = "integer"', 'the result "abcabc"'),
    "resource": ('resource = "lax://rules"\nresult = "Be kind."', ""),
    "template": ('resource = "lax://notes/{id}"\narguments = { id = 7 }\nresult_contains = "kind"', ""),
    "other resource": ('resource = "lax://rules"\nresult = "Be rude."', 'actual:   "Be kind."'),
    "lost resource": ('resource = "lax://gone"', "Unknown."),
    "prompt": ('prompt = "greet"\narguments = { who = "Bo" }\nresult = "user: Greet Bo."', ""),
    "prompt's data": ('prompt = "lax.greet"\narguments = { who = "Bo" }\nresult_json = [{ role = "user" }]', ""),
    "refused resource": ('resource = "lax://gone"\nerror = "Unknown"', ""),
    "refused prompt": ('prompt = "greet"\nerror = "Unknown"', ""),
    "mistyped prompt": ('prompt = "gret"\nerror = true', "it did not run"),
}


async def test_each_step_is_judged_by_what_the_server_said(folder):
    for name, (step, _) in STEPS.items():
        write(f"{name}.scenario.toml", f"mcp = '{LAX}'\nonly = 'lax'\n[[step]]\n{step}")

    said = {run.scenario.partition(".")[0]: run.message for run in (await run_all(folder)).runs}

    for name, (_, failure) in STEPS.items():
        assert (failure in said[name], bool(said[name])) == (True, bool(failure)), (name, said[name])
