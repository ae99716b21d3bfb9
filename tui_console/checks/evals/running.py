"""Asks models the sentences of evals, several at once."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tui_console.base.text import count
from tui_console.chat.asker import Asker
from tui_console.chat.events import Exchange
from tui_console.checks.evals.answer import Answer, judge
from tui_console.checks.evals.suite import Sentence, Suite
from tui_console.models.llm.client import LONGEST_PAUSE, RefusalError
from tui_console.models.protocol import Model, ModelError
from tui_console.models.providers.rules import estimate_tokens, tool_tokens
from tui_console.secrets.masking import Secrets
from tui_console.tools.events import Events, Notice
from tui_console.tools.messages import Message, Request

JOBS = 8
RATE_LIMIT_PAUSES = (2.0, 8.0, 30.0)
"""The waits after the client's own retries, where the provider names none."""
HOPELESS = 20
"""A model is asked no more after this many errors in a row."""


@dataclass(frozen=True)
class Batch:
    """The sentences to ask one model, with one suite's tools."""

    suite: Suite
    model: Model
    sentences: Sequence[Sentence]


def announcements(batches: Sequence[Batch]) -> list[str]:
    """Say what each language model is about to be sent. With a shortlist of tools, it is less."""
    requests, tokens = Counter[str](), Counter[str]()
    for batch in filter(lambda batch: batch.model.name != "builtin", batches):
        each = estimate_tokens(batch.suite.system) + sum(map(tool_tokens, batch.suite.tools))
        requests[batch.model.name] += len(batch.sentences)
        tokens[batch.model.name] += len(batch.sentences) * each
    return [
        f"Sending {count(number, 'request')} to {name}, of up to about {tokens[name]:,} tokens in all."
        for name, number in requests.items()
    ]


def asker_for(model: Model, secrets: Secrets, tell: Callable[[str], object]) -> Asker:
    """Make an Asker, so that requests take a chat's path. `tell` gets what the chat would have said about them."""

    async def get_model() -> Model:
        return model

    events = Events(secrets)
    events.subscribe(lambda event: tell(event.text) if isinstance(event, Notice) else None)
    return Asker(events, secrets, get_model)


class Run:
    """One pass over some batches. When it is cancelled, `answers` holds what is done."""

    def __init__(self, batches: Sequence[Batch], tell: Callable[[str], object], jobs: int = JOBS) -> None:
        """`tell` gets each thing that a chat would have said about the requests, once."""
        self._tell = tell
        self._jobs = jobs
        self._told: set[str] = set()
        self._questions: list[tuple[Batch, Asker, Sentence]] = []
        for batch in batches:
            asker = asker_for(batch.model, batch.suite.secrets, self._tell_once)
            self._questions += [(batch, asker, sentence) for sentence in batch.sentences]
        self._answers: dict[int, Answer] = {}
        self._errors_in_a_row: Counter[str] = Counter()
        self._resume_at: dict[str, float] = {}
        """When each model that hit a rate limit may be asked again."""

    @property
    def total(self) -> int:
        return len(self._questions)

    @property
    def answers(self) -> list[Answer]:
        return [self._answers[number] for number in sorted(self._answers)]

    async def ask_all(self, on_progress: Callable[[int, int], object] = lambda done, total: None) -> list[Answer]:
        waiting = enumerate(self._questions)

        async def work() -> None:
            for number, (batch, asker, sentence) in waiting:
                self._answers[number] = batch.suite.secrets.mask(await self._answer(batch, asker, sentence), "file")
                on_progress(len(self._answers), self.total)

        async with asyncio.TaskGroup() as group:
            for _ in range(min(self._jobs, self.total)):
                group.create_task(work())
        return self.answers

    async def _answer(self, batch: Batch, asker: Asker, sentence: Sentence) -> Answer:
        suite, name = batch.suite, batch.model.name
        if self._errors_in_a_row[name] >= HOPELESS:
            return Answer(sentence, name, "error", reason=f"Not asked, after {HOPELESS} errors in a row.")
        request = Request(suite.system, (Message("user", sentence.say),), suite.tools)
        pauses = iter(RATE_LIMIT_PAUSES)
        while True:
            await asyncio.sleep(self._resume_at.get(name, 0) - time.monotonic())
            try:
                reply = await asker.ask(request, Exchange(name))
            except ModelError as error:
                refusal = error if isinstance(error, RefusalError) else None
                if refusal and refusal.kind == "bad_call":  # the model's doing, though it comes as an error
                    return Answer(sentence, name, "no_call" if sentence.due else "stray_call", reason=str(error))
                if refusal and refusal.kind == "rate_limit" and (pause := next(pauses, None)):
                    pause = pause if refusal.retry_after is None else refusal.retry_after
                    if pause <= LONGEST_PAUSE:
                        self._resume_at[name] = max(self._resume_at.get(name, 0), time.monotonic() + pause)
                        continue
                self._errors_in_a_row[name] += 1
                return Answer(sentence, name, "error", reason=str(error))
            self._errors_in_a_row[name] = 0
            return await asyncio.to_thread(judge, suite.tools, sentence, name, reply)

    def _tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._tell(text)
