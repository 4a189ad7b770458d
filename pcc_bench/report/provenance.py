"""Where a study's numbers come from: its design, machine and software."""

from typing import Any

from pcc_bench.store.study import Study
from pcc_bench.text import counted


def describe_study(study: Study) -> dict[str, str]:
    info = study.info
    timings = study.runs.loc[study.runs["status"] == "ok", "timing"].value_counts().sort_index()
    machines = [invocation["machine"] for invocation in info["history"]] or [info["machine"]]
    started = study.runs["started_at"].dropna()
    facts = {
        "Methods": ", ".join(method["name"] for method in info["methods"]),
        "Learner": _learners(info["config"]),
        "Folds": f"{info['split']['kind']}, from seed {info['split']['seed']}",
        "Repeats": str(info["repeats"]) if info["repeats"] > 1 else "",
        "Seeds": ", ".join(map(str, info["seeds"])),
        "Finished jobs": ", ".join(f"{n:,} {timing}" for timing, n in timings.items()),
        "Back ends": ", ".join(sorted(study.runs["backend"].dropna().unique())),
        "Replay of": info["replay"]["name"] if info["replay"] else "",
        "Started": min(started, default=""),
        "Wall time": f"{_duration(info['wall_s'])} in {counted(len(info['history']), 'run')}",
        "Run from": "; ".join(dict.fromkeys(map(_machine, machines))),
        "Jobs ran on": ", ".join(sorted(study.runs["host"].dropna().unique())),
        "Software": ", ".join(f"{name} {version}" for name, version in info["versions"].items()),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _learners(config: dict[str, Any]) -> str:
    users: dict[str, list[str]] = {}
    for method in config.get("methods", []):
        if method["method"] != "custom" and method.get("learner"):  # some bring their own
            params = ", ".join(f"{k}={v}" for k, v in method["learner"]["params"].items())
            users.setdefault(f"{method['learner']['class']}({params})", []).append(method["name"])
    if len(users) == 1:
        return next(iter(users))
    return "; ".join(f"{learner} for {', '.join(names)}" for learner, names in users.items())


def _machine(machine: dict[str, Any]) -> str:
    memory = f", {machine['memory_gb']} GB" if machine["memory_gb"] else ""
    cores = counted(machine["cores"], "core")
    if physical := machine.get("physical_cores"):
        cores += f", {physical} physical"
    return f"{machine['host']} ({machine['cpu']}, {cores}{memory}, {machine['system']})"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"
