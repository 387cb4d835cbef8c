"""The reference filesystem server, from npm."""

import json
import subprocess

import platformdirs

PACKAGE = "@modelcontextprotocol/server-filesystem"


def test_a_two_step_request(command, real_model, tmp_path):
    prefix = platformdirs.user_cache_path("dtdr") / "tests" / "npm"
    if not (program := prefix / "node_modules" / ".bin" / "mcp-server-filesystem").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", prefix, PACKAGE], check=True)
    (folder := tmp_path / "shared").mkdir()
    (folder / "draft.txt").write_text("Hello")
    settings = {"mcpServers": {"files": {"command": str(program), "args": [str(folder)]}}}
    (tmp_path / "mcp.json").write_text(json.dumps(settings))
    request = "Create a directory called archive, then move draft.txt to archive/draft.txt"
    options = ["--tools", tmp_path / "mcp.json", "--model", real_model, "--yes", "--json"]
    outcome = json.loads(command("run", request, *options)[1])
    assert [call["name"] for call in outcome["calls"]] == ["create_directory", "move_file"]
    assert (folder / "archive" / "draft.txt").read_text() == "Hello"
