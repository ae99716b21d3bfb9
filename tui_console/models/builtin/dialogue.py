"""Decides what to do with the user's last sentence: call a tool, ask, or leave it."""

import copy
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from tui_console.models.builtin import answers
from tui_console.models.builtin.filling import fill
from tui_console.models.builtin.matcher import Match, Matcher
from tui_console.models.builtin.memory import recent_calls
from tui_console.models.builtin.mentions import Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Reading, put
from tui_console.models.builtin.sentence import MAX_CHARACTERS, MAX_TOKENS, TooLongError
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.steps import first_step
from tui_console.models.protocol import Message, ToolRequest
from tui_console.ranking.thesaurus import word_set
from tui_console.ranking.words import terms
from tui_console.tools.call import new_id
from tui_console.tools.tool import Json

QUESTION = "builtin_question"
"""The key in a message's extras for what it asked: {"tool", "arguments", "missing"}, {"tools", "sentence"}, or
{"days", "earlier"}, which has the sentence for each day that a date may mean, and the question that it answered."""
REST = "builtin_rest"
"""The key for the steps that are still to come after a message's call, or after the answer to its question."""

TIE = 0.15
"""Readings whose scores are nearer than this cannot be told apart."""
SURE = 3.0
"""From this score a sentence is a new request, also where it could be the answer to a question."""
NEAR = -2.0
"""From this score a tool is worth naming where none fits."""

GIVING_UP = re.compile(r"(?i)\W*(?:no\W+)?(?:no|nope|cancel|never ?mind|nvm|forget it|stop|neither|none|no thanks)\W*")
AGAIN = re.compile(r"(?i)\W*(?:please )?(?:(?:do|try|run) (?:it |that )?)?(?:again|once more|repeat that|retry)\W*")
FOLLOWING_UP = re.compile(r"(?i)\W*(?:and|then|now|what about|how about|same|also|make (?:it|that))\b")
FOLLOW_UP_WORDS = word_set("same make try")
ORDINALS = (("1", "first", "former"), ("2", "second", "latter"), ("3", "third"), ("4", "fourth"))


class Dialogue:
    """One turn. `messages` ends with the user's sentence."""

    def __init__(self, matcher: Matcher, messages: Sequence[Message]) -> None:
        self._matcher, self._text = matcher, messages[-1].text.strip()
        self._past = recent_calls(messages)
        self._question: Json = messages[-2].extras.get(QUESTION, {}) if len(messages) > 1 else {}
        self._waiting: str = messages[-2].extras.get(REST, "") if self._question else ""
        self._rest = ""
        self.matches: list[Match] = []

    async def respond(self) -> Message:
        try:
            mentions = self._matcher.mentions(self._text)
            if "days" in self._question:
                mentions = self._settle_day(mentions)
        except TooLongError:
            limit = f"{MAX_TOKENS} words, where a quotation counts as one, and {MAX_CHARACTERS:,} characters"
            return _say(answers.nothing(f"That is too long for me: I read up to {limit}."))
        self.matches = await self._matcher.matches(mentions, self._past)
        floor = SURE if self._question else 0.0
        if self.matches and (steps := await first_step(self._matcher, self.matches[0], self._past, floor)):
            self._text, self._rest = steps
            mentions = self._matcher.mentions(self._text)
            self.matches = await self._matcher.matches(mentions, self._past)
        message = self._decide(mentions)
        message = self._ask_day(mentions, message) or message
        return replace(message, extras=message.extras | {REST: self._rest}) if self._rest else message

    def _decide(self, mentions: Mentions) -> Message:
        best = self.matches[0].score if self.matches else NEAR
        if self._question and (answer := self._take_answer(mentions, is_request=best >= SURE)):
            self._rest = self._rest or self._waiting
            return answer
        if mentions.sentence.negated or (self._question and GIVING_UP.fullmatch(self._text)):
            return _say(answers.nothing("All right, I called nothing."))
        if self._past and (answer := self._follow_up(mentions, best)):
            return answer
        if best <= 0:
            return _say(answers.no_match([match.tool for match in self.matches[:3] if match.score > NEAR]))
        tied = [match for match in self.matches if best - match.score < TIE][: len(ORDINALS)]
        if len(tied) > 1:
            asked = {"tools": [match.tool.id for match in tied], "sentence": self._text}
            return _say(answers.ask_tool([match.tool for match in tied]), asked)
        return _act_on(self.matches[0].reading)

    def _ask_day(self, mentions: Mentions, message: Message) -> Message | None:
        """A question in place of a message that rests on a date which can be read in two ways."""
        asked = message.extras.get(QUESTION, {})
        pending = self.matches[0].reading.arguments if "tools" in asked else asked.get("arguments")
        values = json.dumps([pending, *(call.arguments for call in message.calls)])
        for moment in mentions.moments:
            if moment.day and moment.other_day and f'"{moment.day}' in values:
                token, days = mentions.sentence.tokens[moment.start], (moment.day, moment.other_day)
                texts = {str(day): f"{self._text[: token.start]}{day}{self._text[token.end :]}" for day in days}
                return _say(answers.ask_day(token.text, days), {"days": texts, "earlier": self._question})
        return None

    def _settle_day(self, mentions: Mentions) -> Mentions:
        """If a day is chosen, by its number, month or date, go back to the sentence that had it."""
        question, self._question = self._question, {}
        said = set(re.findall(r"[\w-]+", self._text.lower())) - {"the", "one", "of", "in", "please", "i", "mean"}
        for ordinals, (written, text) in zip(ORDINALS, question["days"].items(), strict=False):
            day = date.fromisoformat(written)
            months = {f"{day:%B}".lower(), f"{day:%b}".lower()}
            rest = {re.sub(r"^0|(?<=\d)(st|nd|rd|th)$", "", word) for word in said - months}
            if (said & months and rest <= {str(day.day), str(day.year)}) or " ".join(said) in (*ordinals, written):
                self._text, self._question, self._rest = text, question["earlier"], self._waiting
                return self._matcher.mentions(text)
        return mentions

    def _take_answer(self, mentions: Mentions, is_request: bool) -> Message | None:
        if "tools" in self._question:
            profile = self._chosen_tool(is_request)
            earlier = self._matcher.mentions(self._question["sentence"])
            return _act_on(Reading.of(earlier, profile, self._past)) if profile else None
        profile = self._matcher.profile(self._question["tool"])
        missing = [slot for slot in profile.slots if list(slot.path) in self._question["missing"]] if profile else []
        if not profile or not missing:
            return None
        if missing[0].type != "boolean" and (GIVING_UP.fullmatch(self._text) or mentions.sentence.negated):
            return None
        if is_request and len(mentions.sentence.tokens) > 1 and not self._restates(profile, missing[0]):
            return None
        values = self._values(mentions, profile, missing)
        arguments = copy.deepcopy(self._question["arguments"])
        for slot, value in values.items():
            put(arguments, slot.path, value)
        return _act(profile, arguments, [slot for slot in missing if slot not in values]) if values else None

    def _restates(self, profile: Profile, slot: Slot) -> bool:
        """Whether the sentence only points at the same tool again, as "the city is Oslo" does."""
        reading = self.matches[0].reading
        return reading.profile is profile and not reading.sentence.has_verb and slot not in reading.missing

    def _values(self, mentions: Mentions, profile: Profile, missing: list[Slot]) -> dict[Slot, object]:
        """What an answer gives. Asked for text, one that points at no part of itself is the text."""
        sentence, asked = mentions.sentence, missing[0]
        if not sentence.tokens or (sentence.is_question and asked.kind not in ("text", "query")):
            return {}
        fills = fill(mentions, missing, profile.familiarity(sentence))
        if asked.is_text and all(one.mention.is_free and one.cue < 1 for one in fills):
            if asked.kind in ("text", "title", "query"):
                return {asked: [self._text] if asked.is_list else self._text}
            if not asked.is_list and len(sentence.tokens) <= 4 and all(sentence.meanings):
                return {asked: sentence.source(0, len(sentence.tokens))}
        return {one.slot: one.value for one in fills}

    def _chosen_tool(self, is_request: bool) -> Profile | None:
        """By its number, or by a word that only one of the tools has."""
        profiles = [self._matcher.profile(tool_id) for tool_id in self._question["tools"]]
        said = {*terms(self._text), *self._text.lower().split()}
        if len(self._text.split()) > 3 and is_request:
            return None
        for words in (
            [set(names) for names in ORDINALS],
            [{profile.tool.id.lower(), *terms(profile.tool.id)} if profile else set() for profile in profiles],
            [set(profile.words) if profile else set() for profile in profiles],
        ):
            hits = [len(said & own) for own in words[: len(profiles)]]
            if max(hits) and hits.count(max(hits)) == 1:
                return profiles[hits.index(max(hits))]
        return None

    def _follow_up(self, mentions: Mentions, best: float) -> Message | None:
        """The last call once more, as it was ("again") or with other values ("and in Bergen?")."""
        last, sentence = self._past[0].call, mentions.sentence
        profile = self._matcher.profile(last.tool)
        if profile and AGAIN.fullmatch(self._text):
            return _act(profile, last.arguments, [])
        if not profile or not FOLLOWING_UP.match(self._text) or sentence.is_musing:
            return None
        slots = [replace(slot, required=slot.required and slot.is_object) for slot in profile.slots]
        fills = fill(mentions, slots, [float(word in FOLLOW_UP_WORDS) for word in sentence.words])
        used = {at for one in fills for at in one.tokens}
        rest = {word for at, word in enumerate(sentence.meanings) if word and at not in used} - FOLLOW_UP_WORDS
        is_loose = any(one.mention.is_free and one.cue < 1 for one in fills)
        if not fills or rest or best >= (0 if is_loose else SURE):
            return None
        arguments = copy.deepcopy(last.arguments)
        for one in fills:
            put(arguments, one.slot.path, one.value)
        return _act(profile, arguments, [])


def _act_on(reading: Reading) -> Message:
    if reading.surplus and not reading.missing:
        return _say(answers.no_room(reading.profile.tool, reading.surplus))
    return _act(reading.profile, reading.arguments, reading.missing)


def _act(profile: Profile, arguments: Json, missing: Sequence[Slot]) -> Message:
    if missing:
        asked = {"tool": profile.tool.id, "arguments": arguments, "missing": [list(slot.path) for slot in missing]}
        return _say(answers.ask_value(profile.tool, missing[0]), asked)
    return Message("assistant", calls=(ToolRequest(new_id(), profile.tool.id, arguments),))


def _say(text: str, question: Json | None = None) -> Message:
    return Message("assistant", text, extras={QUESTION: question} if question else {})
