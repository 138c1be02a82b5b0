"""Every command, argument and option of each release is still there, and takes what it took."""

import click
import pytest

from tests.released.interface import arguments_of, commands, describe_argument, describe_option, options_of
from tests.released.support import RELEASES, for_each_release, read_json
from tests.support import write

INTERFACES = {release: read_json(release / "interface.json") for release in RELEASES}
each_command = for_each_release(lambda release: INTERFACES[release]["commands"])


@pytest.fixture(autouse=True)
def _paths_among_the_sample_values(project):
    write(project, {"a-file": "", "a-folder/inner": ""})


def parse(context, words):
    """Raises click's usage error if the command refuses these words. The command does not run."""
    with context.command.make_context(context.info_name, list(words), parent=context.parent) as parsed:
        return parsed.params


def required_words(release, released):
    words = []
    for argument in released["arguments"]:
        if argument["required"]:
            words.append(INTERFACES[release]["values"][argument["takes"]][0])
    return words


def find_option(context, spelling):
    for option in options_of(context):
        if spelling in option.opts:
            return option
    pytest.fail(f"`{context.command_path}` has lost {spelling}.")


@each_command
def test_a_command_has_the_arguments_of_the_release(release, name):
    context = commands()[name]
    released_arguments = INTERFACES[release]["commands"][name]["arguments"]
    arguments = arguments_of(context)
    assert len(arguments) >= len(released_arguments)
    for released, argument in zip(released_arguments, arguments, strict=False):
        assert describe_argument(argument) == {"count": released["count"], "required": released["required"]}
    for added in arguments[len(released_arguments) :]:
        assert not added.required


@each_command
def test_a_command_reads_its_words_in_the_same_order(release, name):
    context = commands()[name]
    released = INTERFACES[release]["commands"][name]
    assert context.allow_interspersed_args == released["options_may_follow_arguments"]
    if released["runs_without_a_subcommand"]:
        assert not isinstance(context.command, click.Group) or context.command.invoke_without_command


@each_command
def test_each_option_keeps_its_spellings_its_default_and_its_variable(release, name):
    context = commands()[name]
    for released in INTERFACES[release]["commands"][name]["options"]:
        spelling = released["spellings"][0]
        today = describe_option(find_option(context, spelling))
        assert set(released["spellings"]) <= set(today["spellings"])
        assert set(released["negations"]) <= set(today["negations"])
        for aspect in ("flag", "count", "multiple", "required", "default"):
            assert today[aspect] == released[aspect], f"The {aspect} of {spelling} has changed."
        if released["variable"]:
            assert today["variable"] == released["variable"]


@for_each_release(lambda release: [name for name in INTERFACES[release]["commands"] if name != "envbuild"])
def test_a_command_parses_every_value_and_choice_that_the_release_took(release, name):
    context = commands()[name]
    released = INTERFACES[release]["commands"][name]
    required = required_words(release, released)
    parse(context, required)
    for position, argument in enumerate(released["arguments"]):
        for value in INTERFACES[release]["values"][argument["takes"]]:
            parse(context, [*required[:position], value])
    for option in released["options"]:
        if option["flag"]:
            continue
        for value in INTERFACES[release]["values"][option["takes"]]:
            parse(context, [option["spellings"][0], value, *required])
