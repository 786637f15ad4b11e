"""The `snpbench` command."""

import argparse
import os
import sys
from pathlib import Path

from snpbench import __version__
from snpbench.config.load import find_config, read_config, validate
from snpbench.config.settings import Settings
from snpbench.errors import UserError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="snpbench", description="Benchmark DNA encodings on the effects of non-coding SNPs."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow here; takes any Snakemake flag or target")
    init = commands.add_parser("init", help="write snpbench.yaml and the Slurm profile here")
    init.add_argument(
        "example",
        nargs="?",
        default="template",
        choices=["template", "demo", "gtex_quickstart", "paper", "recommended"],
        help="which config to start from (default: a commented template)",
    )
    check = commands.add_parser("check", help="say what the config's files hold, running nothing")
    status = commands.add_parser("status", help="show which runs are done, failed or pending")
    status.add_argument("--all", action="store_true", help="list every failure and reason")
    for command in (check, status):
        command.add_argument("config", nargs="?", type=Path, help="default: as for `run`")
        command.add_argument("--configfile", type=Path, help="the same, as Snakemake spells it")
        command.add_argument("-d", "--directory", type=Path, help="the working directory")
    return parser


def _settings(file: Path | None) -> Settings:
    file = file or find_config()
    return validate(read_config(file), file.name)


def _dispatch(argv: list[str]) -> int:
    # Each command imports only what it needs, to start quickly.
    if argv[:1] == ["run"]:
        from snpbench.cli.run import run

        return run(argv[1:])
    args = _parser().parse_args(argv)
    if args.command == "init":
        from snpbench.cli.init import init

        return init(args.example)
    file = args.config or args.configfile
    if args.directory:
        if not args.directory.is_dir():
            raise UserError(f"--directory {args.directory}: no such folder.")
        file = file and file.resolve()
        os.chdir(args.directory)
    if args.command == "check":
        from snpbench.cli.check import check

        return check(_settings(file))
    from snpbench.cli.status import status

    return status(_settings(file), file, args.directory and Path.cwd(), args.all)


def main(argv: list[str] | None = None) -> int:
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
