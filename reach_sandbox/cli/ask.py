"""`reach ask`"""

import json
import sys
from contextlib import ExitStack, closing
from functools import partial
from typing import Annotated, Literal

from reach_sandbox.cli import exits, prompt, stdin
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import AdapterFiles, Json, NoInput, Workspace
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, say_json
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.display import shortened, spelled, visible
from reach_sandbox.errors import ReachError
lazy from reach_sandbox.llm.agent import Agent
lazy from reach_sandbox.llm.memory import Memory
lazy from reach_sandbox.llm.models import model_named
lazy from reach_sandbox.llm.record import Ending, Step

_STILL_READING = "reading standard input to its end; -n gives the model none"


def ask(
    task: Annotated[str, Argument(metavar="TASK")],
    model: Annotated[
        str | None,
        Option(metavar="MAKER:NAME", help="openai:NAME or anthropic:NAME. Default: REACH_MODEL."),
    ] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="Of another server.")] = None,
    policy: Annotated[str | None, Option(metavar="NAME|FILE", help="Default: read only.")] = None,
    workspace: Workspace = None,
    adapters: AdapterFiles = None,
    max_turns: Annotated[int, Option(metavar="N", min=1, help="Replies of the model.")] = 25,
    timeout: Annotated[str, Option(metavar="TIME", help="For each try at a reply.")] = "2m",
    context: Annotated[
        int, Option(metavar="N", min=2000, help="Characters that the model is shown at most.")
    ] = 200_000,
    on_ask: Annotated[Literal["prompt", "refuse"], Option(help="Whether to ask you.")] = "prompt",
    no_memory: Annotated[bool, Option("--no-memory", help="Read and keep no notes.")] = False,
    forget: Annotated[bool, Option("--forget", help="First drop this workspace's notes.")] = False,
    no_input: NoInput = False,
    verbose: Annotated[bool, Option("-v", "--verbose", help="Show each decision.")] = False,
    json: Json = False,
) -> int:
    """Have a language model carry out a task, through policy."""
    here = ambient()
    if not (model := model or here.environ.get("REACH_MODEL")):
        raise ReachError("no model is named", "give --model openai:NAME or anthropic:NAME")
    llm, signalled = model_named(model, base_url, timeout), _interrupt_on_signals()
    if forget:
        Memory(here.state, here.caller("readonly", workspace).key_space).forget()
    with ExitStack() as stack:
        if terminal := Terminal.open(lambda: False) if on_ask == "prompt" else None:
            stack.enter_context(closing(terminal))
        agent = Agent(
            llm,
            adapters or (),
            max_turns,
            policy=policy,
            workspace=workspace,
            approver=partial(prompt.ask, terminal) if terminal else None,
            ask_user=partial(_ask_user, terminal) if terminal else None,
            on_step=_show if verbose else lambda step: None,
            memory=not no_memory,
            context=context,
            environ=here.environ,
        )
        has_input = stdin.is_present() and not no_input
        result = agent.run(task, stdin.chunks(_STILL_READING) if has_input else ())
    if json:
        say_json(result.to_dict())
    else:
        for line in result.output.splitlines():
            # Tabs stay, since the answer may be a table or a makefile on its way to a file.
            shown = f"{visible(line, keep='\t')}\n"
            sys.stdout.buffer.write(shown.encode(sys.stdout.encoding, "backslashreplace"))
        if result.error:
            complain(f"{result.status}: {result.error}")
    if result.status is Ending.CANCELLED:
        return 128 + signalled[0]
    return exits.OUR_ERROR if result.status is Ending.MODEL_ERROR else int(not result.ok)


def _interrupt_on_signals() -> list[int]:
    caught: list[int] = []

    def interrupt(number: int) -> None:
        caught.append(number)
        raise KeyboardInterrupt

    ambient().on_stop_signal(interrupt)
    return caught


def _ask_user(terminal: Terminal, question: str) -> str:
    """On one marked line, so that it cannot pose as a prompt of ours."""
    terminal.show(f"The model asks: {shortened(question)}")
    return terminal.read("Your answer to the model:")


def _show(step: Step) -> None:
    if result := step.result:
        decision = f"{result.verdict}: {result.reason}" if result.verdict else result.reason
        headline = f"turn {step.turn}: {shortened(spelled(result.command))}"
        complain(headline, decision, f"{result.status} (job {result.id})")
    else:
        call = shortened(f"{step.tool} {json.dumps(step.arguments)}")
        complain(f"turn {step.turn}: {call}", shortened(step.output))
