"""List the bundled scenarios, or print one to start from."""

import argparse

from ns3sched.cli.options import add_json_argument, print_json
from ns3sched.errors import UserError
lazy from ns3sched.scenario import bundled_scenarios


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="print this scenario's file")
    add_json_argument(parser)


def execute(args: argparse.Namespace) -> None:

    texts = {name: path.read_text(encoding="utf-8") for name, path in bundled_scenarios().items()}
    if args.name is None:
        summaries = {name: text.partition("\n")[0].removeprefix("# ") for name, text in texts.items()}
        if args.json:
            print_json({"scenarios": [{"name": name, "summary": summaries[name]} for name in texts]})
        else:
            for name, summary in summaries.items():
                print(f"{name:{max(map(len, texts))}}  {summary}")
    elif args.name not in texts:
        raise UserError(f"no bundled scenario is named {args.name}: choose from {', '.join(texts)}")
    elif args.json:
        print_json({"name": args.name, "toml": texts[args.name]})
    else:
        print(texts[args.name], end="")
