import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import commit, git

from hardwon.core.errors import InvalidInputError
from hardwon.hosts import named
from hardwon.hosts.gemini import HOST, doctor
from hardwon.hosts.gemini.install import install, uninstall
from hardwon.hosts.install import is_wired
from hardwon.hosts.wiring import Site, json_text
from hardwon.hosts.wiring.settings import SettingsFile

THEIRS = [
    "{}",
    "// Nothing yet\n{\n  // really\n}\n",
    "{/* none */}",
    '\ufeff{\r\n\t"ui": {"theme": "http://x/*y*/"} // why, though\r\n}\r\n',
    '{"hooks": { /* soon */ }, "mcpServers": {"db": {"command": "db"} /* ours */}}',
    '{"hooks": {\n  "BeforeTool": [\n    {"hooks": [{"command": "lint"}]} // keep\n    // {"x": 1},\n  ]\n}}',
]


@pytest.fixture
def site(repo):
    return Site(repo, repo / ".git/hardwon")


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def problems(site):
    return {check.name: check.detail for check in doctor.check(site) if not check.ok}


@pytest.mark.parametrize("text", THEIRS)
def test_comments_and_layout_survive_and_uninstall_restores_the_bytes(site, text):
    path = write(site.hook_file(HOST), text)
    install(site)
    assert is_wired(named("gemini"), site)
    assert install(site) == []
    assert sys.executable not in path.read_text()
    uninstall(site)
    assert path.read_bytes() == text.encode()


def test_a_new_file_is_personal_and_leaves_no_trace(site):
    install(site)
    settings = json.loads(site.hook_file(HOST).read_text())
    assert settings["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"] == 10_000
    assert [group["matcher"] for group in settings["hooks"]["PreCompress"]] == ["manual"]
    assert git("status", "--porcelain") == ""
    uninstall(site)
    assert not (site.root / ".gemini").exists()


def test_comments_written_after_the_install_outlast_the_uninstall(site):
    install(site)
    path = site.hook_file(HOST)
    write(path, path.read_text().replace('"hooks": {', '"hooks": { // one').replace('"mcpS', '// two\n"mcpS'))
    uninstall(site)
    assert SettingsFile(path, comments=True).object_at() == {"hooks": {}}
    assert "// one" in path.read_text()
    assert "// two" in path.read_text()


@pytest.mark.parametrize("text", ['{"a": 1,}', '{"hooks": []}', "{} /* open", '{"mcpServers": {"hardwon": {}}}'])
def test_settings_that_cannot_be_extended_are_refused_untouched(site, text):
    path = write(site.hook_file(HOST), text)
    with pytest.raises(InvalidInputError, match=r"settings\.json"):
        install(site)
    assert path.read_text() == text


def test_comments_are_refused_where_the_host_would_refuse_them(tmp_path):
    with pytest.raises(InvalidInputError, match="line 2"):
        SettingsFile(write(tmp_path / "strict.json", "{\n// no\n}"))


GAPS = st.lists(st.sampled_from([" ", "\n", "\n  ", "/* c, ] */", '// c "\n']), max_size=3).map("".join)


@given(st.lists(st.tuples(GAPS, GAPS), min_size=1, max_size=3), st.data())
def test_any_edit_keeps_every_comment_and_a_valid_document(gaps, data):
    text = "[" + ",".join(f"{before}{number}{after}" for number, (before, after) in enumerate(gaps)) + "]"
    values, gone = list(range(len(gaps))), data.draw(st.integers(0, len(gaps) - 1))
    longer, shorter = json_text.append(text, (), {"new": 1}), json_text.remove(text, (gone,))
    assert json.loads(json_text.without_comments(longer)) == [*values, {"new": 1}]
    assert json_text.remove(longer, (len(gaps),)) == text
    assert json.loads(json_text.without_comments(shorter)) == [value for value in values if value != gone]
    assert shorter.count(" c") == text.count(" c")


def test_doctor_runs_shared_settings_and_names_what_the_person_must_change(site):
    write(site.hook_file(HOST), "{}")
    commit()
    assert set(problems(site)) == {"hooks installed", "folder trusted", "MCP server answers"}
    install(site)
    user = Path(HOST.user_folder())
    write(user / "trustedFolders.json", json.dumps({str(site.root.with_name("other")): "TRUST_PARENT"}))
    assert problems(site) == {}

    write(user / "trustedFolders.json", json.dumps({"/": "TRUST_FOLDER", str(site.root): "DO_NOT_TRUST"}))
    write(user / "settings.json", '{"hooksConfig": {"disabled": ["hardwon"]}, "mcp": {"allowed": ["db"]}}')
    git("config", "--unset", "alias.hardwon")
    found = problems(site)
    assert set(found) == {"hooks enabled", "folder trusted", "MCP server enabled", "hook answers", "MCP server answers"}
    assert "hooksConfig.disabled" in found["hooks enabled"]

    write(user / "settings.json", "{")
    assert list(problems(site)) == ["settings"]


def test_the_users_settings_follow_the_hosts_own_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    site = Site(Path.home(), tmp_path / "state", user=True)
    install(site)
    assert "hook gemini --user" in (tmp_path / ".gemini/settings.json").read_text()
    assert problems(site) == {}
    uninstall(site)
    assert list(tmp_path.iterdir()) == []
