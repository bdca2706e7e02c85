"""What a project should do next, while it has no lessons or no live runs."""

from pathlib import Path

from hardwon.store.workspace import Workspace


def of(workspace: Workspace, has_lessons: bool, live_runs: int, recorded_runs: int) -> str | None:
    """Name the step: `init`, `adopt`, `learn`, `remember`, `work`, or `run` for an agent in Python."""
    if has_lessons and live_runs:
        return None
    if not workspace.has_files or workspace.database.tenant:
        return "remember" if live_runs else "run"
    if not live_runs and not _is_wired(workspace):
        return "init"
    if has_lessons:
        return "work"
    from hardwon.instructions import finding
    from hardwon.transcripts.formats import count_sessions

    root = workspace.project.root
    if finding.find(root, workspace.host_files).files:
        return "adopt"
    return "learn" if not recorded_runs and count_sessions(Path(root)) > live_runs else "remember"


def _is_wired(workspace: Workspace) -> bool:
    from hardwon import hosts
    from hardwon.hosts import install
    from hardwon.hosts.wiring import Site

    sites = [Site.of(workspace.project, user=user) for user in (False, True)]
    is_here = any(install.is_wired(host, site) for host in hosts.every() for site in sites)
    return is_here or install.inherited_site(workspace.project) is not None
