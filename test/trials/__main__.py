"""`PYTHONPATH=test python -m trials record|run|report`"""

import argparse
import json
from pathlib import Path

from trials import corpus


def record(arguments):
    folder, seed = arguments.folder, arguments.seed
    sets = [corpus.record_simulated(folder, seed, range(arguments.simulated))]
    if arguments.mock:
        sets.insert(0, corpus.record_mock(folder, seed, arguments.mock))
    if arguments.humanoid:
        files = arguments.motion, arguments.policy
        sets.append(corpus.record_humanoid(folder, seed, arguments.humanoid, *files))
    for takes in sets:
        for bag in takes:
            print(bag, flush=True)


def run(arguments):
    from trials.trial import try_take

    for bag in arguments.bags:
        for outcome in try_take(bag, arguments.seed, arguments.only, arguments.write):
            print(json.dumps(outcome), flush=True)


def report(arguments):
    from trials.tables import mistakes, tables

    outcomes = [json.loads(line) for line in arguments.outcomes.read_text().splitlines()]
    print("\n".join(mistakes(outcomes)) if arguments.mistakes else tables(outcomes))


def main():
    parser = argparse.ArgumentParser(prog="python -m trials")
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("record", help="Record sound takes")
    command.set_defaults(do=record)
    command.add_argument("folder", type=Path)
    command.add_argument("--seed", type=int, required=True)
    command.add_argument("--simulated", type=int, default=0, help="How many simulated takes")
    command.add_argument("--mock", type=int, default=0, help="How many takes of each mock robot")
    command.add_argument("--humanoid", type=int, default=0, help="How many takes of the humanoid")
    command.add_argument("--motion", help="The humanoid's motion, of 20 s or more")
    command.add_argument("--policy", help="The humanoid's policy")

    command = commands.add_parser("run", help="Plant each fault, and print a JSON line for it")
    command.set_defaults(do=run)
    command.add_argument("bags", type=Path, nargs="+")
    command.add_argument("--seed", type=int, required=True)
    command.add_argument("--only", nargs="+", default=(), help="Such as frozen or sound_noisy")
    command.add_argument("--write", type=Path, help="Keep real bags here, and run wsp validate")

    command = commands.add_parser("report", help="Print the rates in the lines of a run")
    command.set_defaults(do=report)
    command.add_argument("outcomes", type=Path)
    command.add_argument("--mistakes", action="store_true", help="List misses and false alarms")

    arguments = parser.parse_args()
    arguments.do(arguments)


if __name__ == "__main__":
    main()
