"""Tools that others have published, loaded by name from their packages."""

from pathlib import Path

from tests.plugin_host.support import result
from tests.support import write


async def test_langchain_communitys_file_toolkit(project):
    write("config.toml", "[plugins.file_management_toolkit]\nconfig = { root_dir = '.' }")
    reference = "langchain_community.agent_toolkits:FileManagementToolkit"
    console, source = await project.open(reference, name="file_management_toolkit")
    assert len(source.tools) == 7
    await result(console, "write_file", file_path="note.txt", text="hello")
    assert Path("note.txt").read_text() == await result(console, "read_file", file_path="note.txt") == "hello"


async def test_pydantic_ai_todo(project):
    console, _ = await project.open("pydantic_ai_todo:create_todo_toolset()")
    await result(console, "add_todo", content="Buy milk", active_form="Buying milk")
    assert "Buy milk" in await result(console, "read_todos")


async def test_pydantic_ai_backend(project):
    agent = """
        from pydantic_ai import Agent
        from pydantic_ai.capabilities import LocalWorkspace
        from pydantic_ai_backends import ConsoleCapability

        agent = Agent("openai:some-model", capabilities=[LocalWorkspace("."), ConsoleCapability()])
    """
    console, _ = await project.open(str(write("coder.py", agent)))
    await result(console, "write_file", path="note.txt", content="hello")
    assert "hello" in await result(console, "read_file", path="note.txt")


async def test_smolagents_own_python_tool(project):
    console, _ = await project.open("smolagents:PythonInterpreterTool()")
    assert "Output: 42" in await result(console, "python_interpreter", code="6 * 7")
