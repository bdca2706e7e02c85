import asyncio
import json
import os
import subprocess

from mcp import Client, StdioServerParameters
from support import HARDWON, Host


def test_the_tools_over_stdio(repo):
    host = Host()
    host.prompt("No, we use pnpm here, not npm.")
    environment = os.environ | {"CLAUDE_CODE_SESSION_ID": host.session}

    async def talk():
        async with Client(
            StdioServerParameters(command=HARDWON[0], args=[*HARDWON[1:], "mcp"], env=environment)
        ) as mcp:

            async def call(tool, **arguments):
                result = await mcp.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            tools = {tool.name for tool in (await mcp.list_tools()).tools}
            assert tools == {"remember", "edit", "recall", "show", "outcome", "adopt"}
            quote = "No, we use pnpm here, not npm."
            lesson = await call("remember", rule="Use pnpm.", when=["command:npm install"], quote=quote)
            assert lesson["origin"] == "operator"
            rival = await call("remember", rule="Never use pnpm.")
            assert (rival["origin"], rival["similar"][0]["id"]) == ("agent", lesson["id"])
            assert "same_as" in rival["note"]
            assert [found["id"] for found in await call("recall", text="npm install x", on="command")] == [lesson["id"]]
            assert (await call("show", id=lesson["id"]))["rule"] == "Use pnpm."
            reports = [await call("outcome", id=lesson["id"], verdict="helped") for _ in range(2)]
            assert reports == [{"recorded": True}, {"recorded": False}]
            mended = await call("edit", id=lesson["id"], breaks="npm i zod", allows=[{"command": "pnpm add zod"}])
            assert (mended["id"], mended["is_check"], mended["occurrences"]) == (lesson["id"], True, 1)
            assert "yarn add" in await call("edit", id=lesson["id"], breaks=["yarn add zod"])
            assert "is not a trigger" in await call("remember", rule="x", when="npm")
            assert "no argument 'paths'. It takes: rule, quote, when" in await call("remember", rule="x", paths="a")
            assert "no argument 'paths'" in await call("edit", id=lesson["id"], paths="a")

    asyncio.run(talk())
    assert (repo / "lessons.md").read_text().count("\n**Rule:**") == 1


def test_the_server_ends_when_its_input_does(repo):
    done = subprocess.run([*HARDWON, "mcp"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, b"")
