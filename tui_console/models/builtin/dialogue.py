"""Decides what to do with the user's last sentence: call a tool, ask, or leave it."""

import copy
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from tui_console.models.builtin import answers
from tui_console.models.builtin.allow_list import is_plain_command, is_understood
from tui_console.models.builtin.evidence import observe_values
from tui_console.models.builtin.filling import Fill, Filling, fillings, sureness
from tui_console.models.builtin.matcher import Match, Matcher
from tui_console.models.builtin.memory import recent_calls
from tui_console.models.builtin.mentions import Mention, Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Reading, put
from tui_console.models.builtin.sentence import MAX_CHARACTERS, MAX_TOKENS, Sentence, TooLongError
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.steps import best_match, first_step
from tui_console.models.builtin.weights import weigh
from tui_console.models.protocol import Message, ToolRequest
from tui_console.ranking.thesaurus import FOREIGN_WORDS, STOP_WORDS, word_set
from tui_console.ranking.words import terms
from tui_console.tools.call import new_id
from tui_console.tools.tool import Json

QUESTION = "builtin_question"
"""The key in a message's extras for what it asked: {"tool", "arguments", "missing"}, {"tools", "sentence"}, or
{"days", "earlier"}, which has the sentence for each day that a date may mean, and the question that it answered."""
REST = "builtin_rest"
"""The key for the steps that are still to come after a message's call, or after the answer to its question."""
DOUBT = "builtin_doubt"
"""The key that marks a message whose request was not plain, so that its answers and its later steps are guesses."""

TIE = 0.15
"""Readings whose scores are nearer than this cannot be told apart."""
CLOSE = 0.5
"""Where another reading is nearer than this, the best is a guess."""
SURE = 3.0
"""From this score a sentence is a new request, also where it could be the answer to a question."""
NEAR = -2.0
"""From this score a tool is worth naming where none fits."""


AGREEING = re.compile(r"(?i)\W*(?:y|yes|yeah|yep|ok|okay|right|correct|sure|go ahead)(?:\W+please)?\W*")
GIVING_UP = re.compile(r"(?i)\W*(?:no\W+)?(?:no|nope|cancel|never ?mind|nvm|forget it|stop|neither|none|no thanks)\W*")
AGAIN = re.compile(r"(?i)\W*(?:please )?(?:(?:do|try|run) (?:it |that )?)?(?:again|once more|repeat that|retry)\W*")
FOLLOWING_UP = re.compile(r"(?i)\W*(?:and|then|now|what about|how about|same|also|make (?:it|that))\b")
FOLLOW_UP_WORDS = word_set("same make try")
ORDINALS = (("1", "first", "former"), ("2", "second", "latter"), ("3", "third"), ("4", "fourth"))


class Dialogue:
    """One turn. `messages` ends with the user's sentence."""

    def __init__(self, matcher: Matcher, messages: Sequence[Message], is_doubtful: bool) -> None:
        self._matcher, self._text = matcher, messages[-1].text.strip()
        self._past = recent_calls(messages)
        self._question: Json = messages[-2].extras.get(QUESTION, {}) if len(messages) > 1 else {}
        self._waiting: str = messages[-2].extras.get(REST, "") if self._question else ""
        self._was_doubtful: bool = messages[-2].extras.get(DOUBT, True) if self._question else False
        self._is_doubtful = is_doubtful
        self._rest = ""
        self.matches: list[Match] = []

    async def respond(self) -> Message:
        try:
            mentions = self._matcher.mentions(self._text)
            if "days" in self._question:
                mentions = self._settle_day(mentions)
        except TooLongError:
            limit = f"{MAX_TOKENS} words, where a quotation counts as one, and {MAX_CHARACTERS:,} characters"
            return _say(f"That is too long for me: I read up to {limit}.")
        self.matches = await self._matcher.matches(mentions, self._past)
        floor = SURE if self._question else 0.0
        if self.matches and (steps := await first_step(self._matcher, self.matches[0], self._past, floor)):
            self._text, self._rest = steps
            mentions = self._matcher.mentions(self._text)
            self.matches = await self._matcher.matches(mentions, self._past)
            self._is_doubtful |= not await self._are_steps_plain()
        message = self._decide(mentions)
        message = self._ask_day(mentions, message) or message
        if self._rest or QUESTION in message.extras:
            return replace(message, extras=message.extras | {REST: self._rest, DOUBT: self._is_doubtful})
        return message

    async def _are_steps_plain(self) -> bool:
        """Tells whether the first step is a request that is understood, and the rest is one too."""
        first, rest = self.matches[0].reading, await best_match(self._matcher, self._rest, self._past)
        is_request = first.sentence.is_direct and not first.sentence.is_question and is_understood(first)
        return is_request and rest is not None and rest.score > NEAR and not rest.reading.sentence.is_statement

    def _decide(self, mentions: Mentions) -> Message:
        best = self.matches[0].score if self.matches else NEAR
        if self._question and (answer := self._take_answer(mentions, is_request=best >= SURE)):
            self._rest = self._rest or self._waiting
            return answer
        if mentions.sentence.negated or (self._question and GIVING_UP.fullmatch(self._text)):
            return _say("All right, I called nothing.")
        if self._past and (answer := self._follow_up(mentions, best)):
            return answer
        if _is_foreign(mentions.sentence) and best < SURE:
            return _say("I read only English, so I called nothing.")
        if best <= 0:
            return _say(answers.no_match([match.tool for match in self.matches[:3] if match.score > NEAR]))
        tied = [match for match in self.matches if best - match.score < TIE][: len(ORDINALS)]
        if len(tied) > 1:
            asked = {"tools": [match.tool.id for match in tied], "sentence": self._text}
            return _say(answers.ask_tool([match.tool for match in tied]), asked)
        self._is_doubtful |= any(best - match.score < CLOSE for match in self.matches[1:])
        return self._act_on(self.matches[0].reading)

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
                self._is_doubtful |= self._was_doubtful
                return self._matcher.mentions(text)
        return mentions

    def _take_answer(self, mentions: Mentions, is_request: bool) -> Message | None:
        if "tools" in self._question:
            profile = self._chosen_tool(is_request)
            earlier = self._matcher.mentions(self._question["sentence"])
            self._is_doubtful |= self._was_doubtful and bool(profile)
            return self._act_on(Reading.of(earlier, profile, self._past)) if profile else None
        profile = self._matcher.profile(self._question["tool"])
        missing = [slot for slot in profile.slots if list(slot.path) in self._question["missing"]] if profile else []
        if not profile or not missing:
            return None
        if self._question.get("is_filled") and AGREEING.fullmatch(self._text):
            self._is_doubtful |= self._was_doubtful
            return self._act(profile, self._question["arguments"], [])
        if missing[0].type != "boolean" and (GIVING_UP.fullmatch(self._text) or mentions.sentence.negated):
            return None
        if is_request and len(mentions.sentence.tokens) > 1 and not self._restates(profile, missing[0]):
            return None
        reading = Reading(
            mentions.sentence, profile, [Filling(self._answer_fills(mentions, profile, missing), 0)], {}, []
        )
        if not reading.fills:
            return None
        self._is_doubtful |= self._was_doubtful or not (mentions.sentence.is_direct and is_understood(reading))
        left = [slot for slot in missing if all(one.slot is not slot for one in reading.fills)]
        return self._act(profile, _changed(self._question["arguments"], reading.fills), left)

    def _restates(self, profile: Profile, slot: Slot) -> bool:
        """Whether the sentence only points at the same tool again, as "the city is Oslo" does."""
        reading = self.matches[0].reading
        return reading.profile is profile and not reading.heard(profile.verb) and slot not in reading.missing

    def _answer_fills(self, mentions: Mentions, profile: Profile, missing: list[Slot]) -> list[Fill]:
        """Finds what an answer gives. Asked for text, one that points at no part of itself is the text."""
        sentence, asked, count = mentions.sentence, missing[0], len(mentions.sentence.tokens)
        if not count or (sentence.is_question and asked.kind not in ("text", "query")):
            return []
        fills = fillings(mentions, missing, profile.familiarity(sentence))[0].fills
        is_prose = asked.kind in ("text", "title", "query")
        is_short = not asked.is_list and count <= 4 and all(sentence.meanings)
        if (
            asked.is_text
            and (is_prose or is_short)
            and all(one.mention.is_free and not one.is_announced for one in fills)
        ):
            text = self._text if is_prose else sentence.source(0, count)
            whole = Mention(0, count, [text] if asked.is_list else text, "quoted" if is_prose else "phrase")
            return [Fill(asked, whole, 0, (), False, frozenset(range(count)))]
        return fills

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
            self._is_doubtful = True
            return self._act(profile, last.arguments, [])
        if not profile or not FOLLOWING_UP.match(self._text):
            return None
        given = [slot for slot in profile.slots if slot.name in last.arguments]
        familiar = [float(word in FOLLOW_UP_WORDS) for word in sentence.words]
        readings = (fillings(mentions, slots, familiar)[0].fills for slots in (given, profile.slots))
        fills = max(readings, key=lambda fills: sum(len(one.tokens) for one in fills))
        used = {at for one in fills for at in one.tokens}
        rest = {word for at, word in enumerate(sentence.meanings) if word and at not in used} - FOLLOW_UP_WORDS
        is_loose = any(one.mention.is_free and not one.is_announced for one in fills)
        if not fills or rest or best >= (0 if is_loose else SURE):
            return None
        self._is_doubtful = True
        return self._act(profile, _changed(last.arguments, fills), [])

    def _act_on(self, reading: Reading) -> Message:
        if reading.surplus and not reading.missing:
            return _say(answers.no_room(reading.profile.tool, reading.surplus))
        self._is_doubtful |= not (reading.profile.only_reads or is_plain_command(reading))
        profile, found = reading.profile, reading.fillings
        if not reading.missing and profile.slots and weigh(observe_values(reading), "asking") < 0:
            slot = min(profile.slots, key=lambda slot: sureness(found, slot))
            asked = {"tool": profile.tool.id, "arguments": reading.arguments, "missing": [list(slot.path)]}
            return _say(answers.ask_if_right(profile.tool, reading.arguments, slot), asked | {"is_filled": True})
        return self._act(reading.profile, reading.arguments, reading.missing)

    def _act(self, profile: Profile, arguments: Json, missing: Sequence[Slot]) -> Message:
        if missing:
            asked = {"tool": profile.tool.id, "arguments": arguments, "missing": [list(slot.path) for slot in missing]}
            return _say(answers.ask_value(profile.tool, missing[0]), asked)
        is_guess = self._is_doubtful and not profile.only_reads
        return Message("assistant", calls=(ToolRequest(new_id(), profile.tool.id, arguments, is_guess=is_guess),))


def _is_foreign(sentence: Sentence) -> bool:
    """Tells another language by its script, or by having more of its small words and accents than English ones."""
    words = [word for at, word in enumerate(sentence.words) if word.isalpha() and not sentence.is_proper(at)]
    foreign = sum(word in FOREIGN_WORDS or not word.isascii() for word in words)
    return foreign > sum(word in STOP_WORDS - {"a", "me", "in", "no", "do", "so", "was"} for word in words)


def _changed(arguments: Json, fills: Sequence[Fill]) -> Json:
    arguments = copy.deepcopy(arguments)
    for one in fills:
        put(arguments, one.slot.path, one.value)
    return arguments


def _say(text: str, question: Json | None = None) -> Message:
    return Message("assistant", text, extras={QUESTION: question} if question else {})
