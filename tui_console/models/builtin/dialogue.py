"""Decides what to do with the user's last sentence: call a tool, ask, or leave it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tui_console.models.builtin import answers
from tui_console.models.builtin.allow_list import is_plain_command, is_understood
from tui_console.models.builtin.features import weigh
from tui_console.models.builtin.filling import Fill, Filling, fillings, sureness
from tui_console.models.builtin.matcher import Match, Matcher, observe_values
from tui_console.models.builtin.mentions import Mention, Mentions
from tui_console.models.builtin.profile import Profile
from tui_console.models.builtin.reading import Reading, recent_calls, with_values
from tui_console.models.builtin.sentence import MAX_CHARACTERS, MAX_TOKENS, Sentence, TooLongError
from tui_console.models.builtin.slots import Slot
from tui_console.models.builtin.steps import best_match, first_step
from tui_console.ranking.thesaurus import FOREIGN_WORDS, STOP_WORDS
from tui_console.ranking.words import terms
from tui_console.tools.call import new_id
from tui_console.tools.messages import Message, ToolRequest
from tui_console.tools.tool import Json

QUESTION = "builtin_question"
"""The key in a message's extras for what it asked. For a value it holds {"tool", "arguments", "missing"}. For a choice
it holds {"options", "earlier"}: each option's words, sentence and tool, if any, and the question before this one."""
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
FOLLOW_UP_WORDS = {"same", "make", "try"}
ORDINALS = (("1", "first", "former"), ("2", "second", "latter"), ("3", "third"), ("4", "fourth"))


class Dialogue:
    """One turn. `messages` ends with the user's sentence."""

    def __init__(self, matcher: Matcher, messages: Sequence[Message], is_doubtful: bool) -> None:
        self._matcher = matcher
        self._text = messages[-1].text.strip()
        self._past = recent_calls(messages)
        self._before = messages[-2].extras if len(messages) > 1 else {}
        self._question: Json = self._before.get(QUESTION, {})
        self._is_doubtful = is_doubtful
        self._rest = ""
        self._chosen = ""
        """The id of the tool that the user chose, where several fitted."""
        self.matches: list[Match] = []

    async def respond(self) -> Message:
        if "options" in self._question:
            self._take_choice()
        try:
            mentions = self._matcher.mentions(self._text)
        except TooLongError:
            limit = f"{MAX_TOKENS} words, where a quotation counts as one, and {MAX_CHARACTERS:,} characters"
            return _say(f"That is too long for me: I read up to {limit}.")
        self.matches = await self._matcher.matches(mentions, self._past)
        self.matches = [match for match in self.matches if self._chosen in ("", match.tool.id)]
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
            return answer
        if mentions.sentence.negated or (self._question and GIVING_UP.fullmatch(self._text)):
            return _say("All right, I called nothing.")
        if self._past and (answer := self._follow_up(mentions, best)):
            return answer
        if _is_foreign(mentions.sentence) and best < SURE:
            return _say("I read only English, so I called nothing.")
        if best <= 0:
            nearest = ", ".join(answers.code(match.tool.id) for match in self.matches[:3] if match.score > NEAR)
            return _say("No tool fits that, so I called none." + (f" The nearest: {nearest}." if nearest else ""))
        tied = [match.tool for match in self.matches if best - match.score < TIE][: len(ORDINALS)]
        if len(tied) > 1:
            labels = [f"{answers.code(tool.id)} {answers.escape(tool.description[:120])}" for tool in tied]
            options = [(f"{tool.id} {tool.description[:120]}", self._text, tool.id) for tool in tied]
            return _say(answers.ask_choice("Which tool do you mean?", labels), {"options": options, "earlier": {}})
        self._is_doubtful |= any(best - match.score < CLOSE for match in self.matches[1:])
        return self._act_on(self.matches[0].reading)

    def _ask_day(self, mentions: Mentions, message: Message) -> Message | None:
        """Gives a question in place of a message that rests on a date which can be read in two ways."""
        values = str([message.extras.get(QUESTION, {}).get("arguments"), *(one.arguments for one in message.calls)])
        for moment in mentions.moments:
            if moment.day and moment.other_day and f"'{moment.day}" in values:
                token, days = mentions.sentence.tokens[moment.start], (moment.day, moment.other_day)
                before, after = self._text[: token.start], self._text[token.end :]
                options = [(f"{day} {day.day} {day:%B %b}", f"{before}{day}{after}", self._chosen) for day in days]
                labels = [f"{day.day} {day:%B %Y}" for day in days]
                text = answers.ask_choice(f"Which day is {answers.code(token.text)}?", labels)
                return _say(text, {"options": options, "earlier": self._question})
        return None

    def _take_choice(self) -> None:
        """Goes back to the sentence of the option that is chosen: by its number, its name, or words of its own."""
        question, self._question = self._question, {}
        said = set(terms(re.sub(r"(?i)(?<=\d)(st|nd|rd|th)\b|\bi mean\b", "", self._text[:200]))) or {""}
        options = question["options"]
        named = [one for one, names in zip(options, ORDINALS, strict=False) if said <= {*names}]
        named += [one for one in options if self._text == one[0].split()[0]]
        if len(chosen := named or [one for one in options if said <= set(terms(one[0]))]) == 1:
            _, self._text, self._chosen = chosen[0]
            self._question = question["earlier"]
            self._resume()

    def _resume(self) -> None:
        """Takes up the request that led to the question, with its later steps and its doubt."""
        self._rest = self._rest or self._before.get(REST, "")
        self._is_doubtful |= self._before.get(DOUBT, True)

    def _take_answer(self, mentions: Mentions, is_request: bool) -> Message | None:
        sentence, profile = mentions.sentence, self._matcher.profile(self._question.get("tool", ""))
        missing = [slot for slot in profile.slots if list(slot.path) in self._question["missing"]] if profile else []
        if not profile or not missing:
            return None
        if self._question.get("is_filled") and AGREEING.fullmatch(self._text):
            self._resume()
            return self._act(profile, self._question["arguments"], [])
        if missing[0].type != "boolean" and (GIVING_UP.fullmatch(self._text) or sentence.negated):
            return None
        if is_request and len(sentence.tokens) > 1:
            other = self.matches[0].reading  # "the city is Oslo" fits the same tool, and is an answer
            if other.profile is not profile or other.heard(profile.verb) or missing[0] in other.missing:
                return None
        if not (fills := self._answer_fills(mentions, profile, missing)):
            return None
        self._resume()
        self._is_doubtful |= not (sentence.is_direct and is_understood(Reading(sentence, profile, [Filling(fills, 0)])))
        left = [slot for slot in missing if all(one.slot is not slot for one in fills)]
        return self._act(profile, with_values(self._question["arguments"], fills), left)

    def _answer_fills(self, mentions: Mentions, profile: Profile, missing: list[Slot]) -> list[Fill]:
        """Finds what an answer gives. Asked for text, one that points at no part of itself is the text."""
        sentence, asked, count = mentions.sentence, missing[0], len(mentions.sentence.tokens)
        if not count or (sentence.is_question and asked.kind not in ("text", "query")):
            return []
        fills = fillings(mentions, missing, profile.familiarity(sentence))[0].fills
        is_prose = asked.kind in ("text", "title", "query")
        is_short = not asked.is_list and count <= 4 and all(sentence.meanings)
        is_pointed_at = any(one.is_announced or not one.mention.is_free for one in fills)
        if asked.is_text and (is_prose or is_short) and not is_pointed_at:
            text = self._text if is_prose else sentence.source(0, count)
            whole = Mention(0, count, [text] if asked.is_list else text, "quoted" if is_prose else "phrase")
            return [Fill(asked, whole, 0, (), False, frozenset(range(count)))]
        return fills

    def _follow_up(self, mentions: Mentions, best: float) -> Message | None:
        """Makes the last call once more, as it was ("again") or with other values ("and in Bergen?")."""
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
        loose = [at for one in fills if one.mention.is_free and not one.is_announced for at in one.tokens]
        if not fills or rest or not all(map(sentence.is_content, loose)) or best >= (0 if loose else SURE):
            return None
        self._is_doubtful = True
        return self._act(profile, with_values(last.arguments, fills), [])

    def _act_on(self, reading: Reading) -> Message:
        profile, left = reading.profile, answers.code(reading.surplus or "")
        if left and not reading.missing:
            return _say(f"{answers.code(profile.tool.id)} has no parameter left for {left}, so I called nothing.")
        self._is_doubtful |= not (profile.only_reads or is_plain_command(reading))
        if not reading.missing and profile.slots and weigh(observe_values(reading), "asking") < 0:
            slot = min(profile.slots, key=lambda slot: sureness(reading.fillings, slot))
            asked = {"tool": profile.tool.id, "arguments": reading.arguments, "missing": [list(slot.path)]}
            return _say(answers.ask_if_right(profile.tool, reading.arguments, slot), asked | {"is_filled": True})
        return self._act(profile, reading.arguments, reading.missing)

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


def _say(text: str, question: Json | None = None) -> Message:
    return Message("assistant", text, extras={QUESTION: question} if question else {})
