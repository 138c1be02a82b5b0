"""The command line as plain data. The release's interface.json was written with these functions."""

import json

import click

from builder.cli import envbuild


def commands():
    """Returns a click context for each command, by the words that call it."""
    found = {}
    waiting = [click.Context(envbuild, info_name="envbuild", **envbuild.context_settings)]
    while waiting:
        context = waiting.pop(0)
        found[context.command_path] = context
        if isinstance(context.command, click.Group):
            for name in context.command.list_commands(context):
                command = context.command.get_command(context, name)
                waiting.append(click.Context(command, parent=context, info_name=name, **command.context_settings))
    return found


def arguments_of(context):
    return [parameter for parameter in context.command.get_params(context) if isinstance(parameter, click.Argument)]


def options_of(context):
    return [parameter for parameter in context.command.get_params(context) if isinstance(parameter, click.Option)]


def describe_argument(argument):
    return {"count": argument.nargs, "required": argument.required}


def describe_option(option):
    """Leaves out the option's name in Python and its help, which no program can depend on."""
    default = option.to_info_dict()["default"]
    return {
        "spellings": option.opts,
        "negations": option.secondary_opts,
        "flag": option.is_flag,
        "count": option.nargs,
        "multiple": option.multiple,
        "required": option.required,
        "default": json.loads(json.dumps(default, default=str)),
        "variable": option.envvar,
    }
