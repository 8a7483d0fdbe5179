"""Holds a `tutur` binary to what the release did. An answer may gain fields, but may lose or change none.

usage: check.py [--record] BINARY

`--record` rewrites recorded/, and is for a released binary only. It refuses if a flag, key, route or event that the
binary describes has no probe.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import commands
import completeness
import configs
import server
from harness import Broken, Json, Program, Results, fresh_program

RECORDED = Path(__file__).with_name("recorded") / "results.jsonl"
PROBES: list[Callable[[Program], Results]] = [
    commands.basics,
    commands.split,
    commands.demo,
    commands.playground,
    commands.formats,
    commands.simulate,
    commands.variables,
    commands.targets,
    configs.other_keys,
    configs.files,
    configs.outputs,
    server.routes,
    server.outbox,
    server.without_a_file,
    server.without_an_outbox,
    server.bot,
]


def losses(then: Json, now: Json, path: str) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        if "complaint" in now:
            yield f"{path}: {now['complaint']}"
            return
        for name, value in then.items():
            yield from losses(value, now[name], f"{path} .{name}") if name in now else [f"{path} .{name} is gone"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, (old, new) in enumerate(zip(then, now)):
            yield from losses(old, new, f"{path} [{index}]")
    elif json.dumps(then) != json.dumps(now):
        yield f"{path} was {json.dumps(then)}, and is now {json.dumps(now)}"


def check(binary: Path) -> list[str]:
    results, problems = {}, []
    for probe in PROBES:
        with fresh_program(binary) as tutur:
            try:
                for name, result in probe(tutur):
                    results[f"{probe.__name__}: {name}"] = result
            except (Broken, OSError, LookupError, ValueError) as error:  # The other probes may have more to tell.
                problems.append(f"{probe.__name__} stopped: {error!r}")
    recorded = [json.loads(line) for line in RECORDED.read_text().splitlines()]
    for name, then in recorded:
        problems += losses(then, results[name], name) if name in results else [f"{name} was not reached"]
    # The commands are found from the help, so one that came after the release has nothing to be held to.
    unrecorded = results.keys() - dict(recorded).keys()
    problems += [f"{name} is not recorded" for name in unrecorded if not name.startswith("basics: defaults of ")]
    with fresh_program(binary) as tutur:
        problems += configs.lost_settings(tutur)
    print(f"{len(results)} probes, and every recorded setting in {len(configs.PLACES)} places")
    return problems


def record(binary: Path) -> list[str]:
    lines, probed = [], []
    for probe in PROBES:
        with fresh_program(binary) as tutur:
            lines += [[f"{probe.__name__}: {name}", result] for name, result in probe(tutur)]
            probed.append(tutur)
    with fresh_program(binary) as tutur:
        configs.record_settings(tutur)
        if untried := [f"no probe tries {it}" for it in completeness.untried(tutur, [*probed, tutur])]:
            return untried
    RECORDED.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))
    return check(binary)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--record", binary]:
            problems = record(Path(binary).resolve(strict=True))
        case [binary]:
            problems = check(Path(binary).resolve(strict=True))
        case _:
            sys.exit(__doc__)
    sys.exit("\n".join(problems) or None)
