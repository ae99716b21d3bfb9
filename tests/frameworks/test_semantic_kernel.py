from tests.frameworks.support import failure, line_at, our_view
from tests.plugin_host.support import result

ENVIRONMENT = "kernel"
VIEW = """
    import json
    from semantic_kernel.connectors.ai import FunctionChoiceBehavior
    from semantic_kernel.connectors.ai.function_calling_utils import update_settings_from_function_call_configuration
    from semantic_kernel.connectors.ai.open_ai import OpenAIChatPromptExecutionSettings
    from with_semantic_kernel import *

    kernel, settings = Kernel(), OpenAIChatPromptExecutionSettings()
    kernel.add_plugin(BooksPlugin(), "books")
    FunctionChoiceBehavior.Auto().configure(kernel, update_settings_from_function_call_configuration, settings)
    sent = [tool["function"] for tool in settings.tools]
    print(json.dumps([[t["name"].removeprefix("books-"), t["description"], t["parameters"]] for t in sent]))
"""


async def test_its_functions_are_listed_and_called_as_a_kernel_would(project):
    console, source = await project.open("with_semantic_kernel.py", name="books")
    assert our_view(source) == project.own_view(VIEW)
    assert await result(console, "books.find", number=1) == '{"title": "Emma", "kernel": "Kernel"}'
    assert await result(console, "books.shelve", place={"floor": 2}) == "floor 2"
    crash = await failure(console, "books.find", number=9)
    assert crash.message == "KeyError: 9" and line_at(crash.location).startswith('return {"title": BOOKS[number]')


async def test_a_factory_serves_a_class_that_takes_objects(project):
    console, _ = await project.open("with_semantic_kernel.py:make_loans()")
    assert await result(console, "with_semantic_kernel.who") == "Bo"
