"""The report as one HTML file, with its figures inside it and no script."""

import base64
from typing import Any

import jinja2

from pcc_bench.report import notes
from pcc_bench.report.figures.canvas import Chart, render
from pcc_bench.report.figures.plan import IN_PAPER, plan_charts
from pcc_bench.report.tables import verdicts
from pcc_bench.report.tables.plan import plan_tables
from pcc_bench.report.tables.table import Strong, split_deviation
from pcc_bench.stats.analysis import Analysis
from pcc_bench.store.manifest import StoredDataset
from pcc_bench.store.study import Study
from pcc_bench.text import counted


def render_page(analysis: Analysis) -> str:
    charts, tables = plan_charts(analysis), plan_tables(analysis)
    tables.pop("claims", None)  # the page has its own form for them
    summary = tables.pop("summary", [])
    tables |= {"finished": summary[1:]} if summary[1:] else {}
    return _template().render(
        analysis=analysis,
        basis=analysis.basis({d for c in analysis.measures for d in c.scores.means.index}),
        failures=notes.failures(analysis),
        summaries=summary[:1],
        tests=notes.describe_tests(analysis),
        findings=notes.findings(analysis),
        diagrams=charts.pop("Ranks", []),
        remarks=notes.remarks(analysis) + notes.undrawn(analysis),
        verdict_summary=verdicts.verdict_summary(analysis),
        central=[verdict for verdict in analysis.verdicts if verdict.claim.central],
        topics=verdicts.by_topic(analysis),
        charts=charts,
        tables=tables,
        facts=analysis.study and _provenance(analysis.study),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pcc_bench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["data_url"] = _data_url
    environment.globals |= {"describe_size": verdicts.describe_size, "in_paper": IN_PAPER}
    environment.globals["split_deviation"] = split_deviation
    environment.tests["strong"] = lambda cell: isinstance(cell, Strong)
    return environment.get_template("page.html")


def _data_url(chart: Chart) -> str:
    image = render(chart, ["png"], bare=True)["png"]
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"


def _provenance(study: Study) -> dict[str, str]:
    info = study.info
    timings = study.runs.loc[study.runs["status"] == "ok", "timing"].value_counts().sort_index()
    machines = [invocation["machine"] for invocation in info["history"]] or [info["machine"]]
    started = study.runs["started_at"].dropna()
    splits = dict.fromkeys(map(_split, info["datasets"]))
    seconds = info["wall_s"]
    duration = f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"
    facts = {
        "Methods": ", ".join(method["name"] for method in info["methods"]),
        "Learner": _learners(info["config"]),
        "Splits": f"{' or '.join(splits)} ({info['split']['kind']}, seed {info['split']['seed']})",
        "Repeats": str(info["repeats"]) if info["repeats"] > 1 else "",
        "Seeds": ", ".join(map(str, info["seeds"])),
        "Finished jobs": ", ".join(f"{n:,} {timing}" for timing, n in timings.items()),
        "Back ends": ", ".join(sorted(study.runs["backend"].dropna().unique())),
        "Replay of": info["replay"]["name"] if info["replay"] else "",
        "Started": min(started, default=""),
        "Wall time": f"{duration} in {counted(len(info['history']), 'run')}",
        "Run from": "; ".join(dict.fromkeys(map(_machine, machines))),
        "Jobs ran on": ", ".join(sorted(study.runs["host"].dropna().unique())),
        "Software": ", ".join(f"{name} {' and '.join(v)}" for name, v in study.versions.items()),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _split(dataset: StoredDataset) -> str:
    if share := dataset.get("holdout"):
        return f"{100 * share:g}% held out"
    return f"{dataset['folds']} folds" if dataset["folds"] > 1 else "a given test set"


def _learners(config: dict[str, Any]) -> str:
    users: dict[str, list[str]] = {}
    for method in config.get("methods", []):
        if method.get("method") != "custom" and method.get("learner"):  # some bring their own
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
