"""General English: which words carry no meaning of their own, and which mean much the same."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def word_pairs(text: str) -> dict[str, str]:
    """Reads "a:b c:d" as a dict."""
    return dict(pair.split(":") for pair in text.split())


DETERMINERS = word_set("a an the my our your his her their its this that these those some any all every each")
PREPOSITIONS = word_set(
    "in on at to from for of with without by about into onto as under over between via per than within inside "
    "near around through until till since before after during regarding across against towards like using"
)
PRONOUNS = word_set("i me we us you it he she him they them mine myself yourself one ones there here")
AUXILIARIES = word_set(
    "is are am was were be been being do does did have has had can could will would shall should may might must "
    "s re m ve ll d t not don doesn didn isn aren won cannot whats dont"
)
QUESTION_WORDS = word_set("what which who whom whose when where why how")
CONJUNCTIONS = word_set("and or but so then if whether because while also unless except")
FILLERS = word_set(
    "please pls plz kindly just now currently right really very quickly again too up out down off back away "
    "got going gonna want wanna need let lets ok okay hey thanks thank much many more most else ever still yet "
    "something anything everything someone anyone anybody somebody thing things stuff given specified specific "
    "optional optionally e g eg etc no only such moment instead "
    "almost soon later already probably maybe actually another never nothing none nobody neither"
)
WORD_CLASSES = {"determiner": DETERMINERS, "preposition": PREPOSITIONS, "pronoun": PRONOUNS, "auxiliary": AUXILIARIES}
WORD_CLASSES |= {"question": QUESTION_WORDS, "conjunction": CONJUNCTIONS}
STOP_WORDS = FILLERS.union(*WORD_CLASSES.values())
FOREIGN_WORDS = word_set(
    "el la los las le les il lo un una une uno um uma de del des du da di que qui quel quelle quelles es est et en por "
    "para pour con avec dans mon ma mes mi mis mio meu se si je tu vous como che hola bonjour ciao gracias merci "
    "der die das den dem ein eine einen ich ist und nicht bitte wie mein meine auf mit zeige mir hallo danke "
    "het een wat hoe ik mijn naar niet vad hva hvad jag jeg och og jak jest czy na nie bir ve apa yang"
)
"""Small words of other languages in Latin letters."""

IRREGULAR = word_pairs(
    "ran:run swam:swim ate:eat drank:drink slept:sleep bought:buy sold:sell sent:send spent:spend paid:pay "
    "wrote:write written:write made:make took:take gave:give found:find lost:lose built:build rode:ride "
    "drove:drive flew:fly went:go people:person children:child mice:mouse feet:foot indices:index"
)
"""Forms that a stemmer does not bring together."""

SYNONYMS = (
    # Verbs
    "get show display view see fetch retrieve read print give tell provide check return obtain grab report",
    "list show display enumerate browse view see",
    "find search lookup look locate query seek grep hunt filter",
    "read open cat load view content",
    "describe explain detail information info about inspect metadata",
    "create make new add generate build start open register compose draft file raise",
    "add insert append put attach include",
    "write save store put record dump persist",
    "log record track note jot enter",
    "remember memorize store save note",
    "set change update modify edit alter adjust switch make configure use turn put",
    "delete remove erase drop discard destroy trash scrap bin toss",
    "clear wipe erase reset clean empty purge flush forget delete blank",
    "kill terminate stop end quit close abort halt",
    "quit exit",
    "cancel abort scrap drop revoke",
    "start begin launch run trigger execute initiate boot",
    "restart reboot bounce relaunch reload",
    "pause suspend hold freeze stop",
    "resume continue unpause",
    "play listen hear",
    "skip next",
    "send post message tell notify write ping",
    "email mail",
    "reply respond answer",
    "move rename relocate transfer",
    "transfer send wire pay",
    "copy duplicate clone",
    "reschedule postpone move delay",
    "book reserve schedule arrange plan reservation booking appointment",
    "buy purchase order",
    "complete finish done close resolve tick",
    "assign give delegate allocate",
    "convert change turn transform exchange",
    "calculate compute evaluate solve math",
    "sum add plus total addition",
    "subtract minus difference",
    "multiply times product",
    "compare similar similarity alike difference diff resemble versus",
    "summarize summary summarise shorten condense recap digest",
    "translate translation say",
    "echo repeat say parrot",
    "count number tally total",
    "enable activate",
    "disable deactivate",
    "toggle flip switch",
    "mute silence",
    "lock secure",
    "increase raise boost",
    "decrease lower reduce dim",
    "navigate go visit open browse",
    "click press tap hit push",
    "fill type enter input",
    "download fetch pull",
    "deploy release ship publish",
    "revert rollback undo restore",
    "validate verify check test",
    "compress zip gzip archive pack",
    "extract unzip unpack decompress",
    "merge combine join",
    "sort order rank arrange",
    "track trace follow",
    "recommend suggest",
    "remind reminder",
    "refund reimburse",
    "approve accept",
    "reject decline deny refuse",
    # Nouns and adjectives
    "folder directory dir",
    "file document doc",
    "screen console terminal display window",
    "chat conversation history talk discussion dialogue",
    "assistant bot ai model reply answer response",
    "user person people member account customer client",
    "computer machine host pc system laptop hostname",
    "process program app application",
    "tool function command",
    "plugin extension addon",
    "color colour",
    "theme skin appearance mode",
    "picture image photo pic",
    "song track music tune",
    "movie film",
    "task todo chore job",
    "issue bug ticket problem",
    "event meeting appointment calendar agenda",
    "note memo",
    "message text msg",
    "comment remark note",
    "label tag",
    "price cost quote worth rate",
    "expense spend spent spending cost paid",
    "money balance fund cash",
    "cart basket",
    "item product article",
    "stock inventory",
    "package parcel shipment delivery",
    "weather forecast rain snow sunny temperature wind cold hot warm umbrella",
    "temperature thermostat heating degree",
    "time clock hour",
    "date day today",
    "timer countdown",
    "light lamp bulb",
    "volume loud sound",
    "place location city town",
    "route direction way",
    "distance far",
    "flight fly plane",
    "status state health progress",
    "settings configuration config preference option",
    "statistics stats metrics usage",
    "detail detailed verbose full",
    "limit maximum max most top first last latest",
    "minimum min least",
    "quantity qty amount count number",
    "title subject heading headline",
    "definition define meaning mean",
    "recent latest last newest",
    "small tiny little mini",
    "big large huge",
    "all every everything whole entire",
    "web internet online google",
    "page site website webpage url link",
    "recursive recursively subfolder subdirectory nested",
    "urgent critical important high",
    "medium normal moderate",
    "error failure fail",
    "database db",
    "repository repo",
    "environment env",
    "variable var",
    "minute min",
    "second sec",
    "identifier id number pid",
    "enroll enrol register join",
    "student pupil",
    "taxi cab ride",
    "disk storage drive",
    "grade score mark",
    "wake alarm",
    "reverse backwards invert flip",
    "hash checksum digest",
    "average mean",
    "divide quotient",
    "resize shrink enlarge scale",
    "rotate turn spin",
    "borrow loan lend rent",
    "recipe cook dish meal",
    "weight weigh",
    "width wide",
    "height high tall",
    "length long character",
    "size big large",
    "age old",
    "people person guest passenger attendee serving adult",
    "ml millilitre milliliter",
    "km kilometre kilometer",
    "kg kilo kilogram",
    "cm centimetre centimeter",
    "lb lbs pound",
    "px pixel",
)

PHRASES = {
    "how many": "count",
    "how far": "distance",
    "how long": "duration",
    "get rid": "delete",
    "look up": "search",
    "look for": "search",
    "pull up": "show",
    "bring up": "show",
    "set up": "create",
    "sign up": "register",
    "spin up": "start",
    "fire up": "start",
    "kick off": "start",
    "shut down": "stop",
    "call off": "cancel",
    "throw away": "delete",
    "throw out": "delete",
    "take off": "remove",
    "take out": "remove",
    "turn on": "enable",
    "switch on": "enable",
    "turn off": "disable",
    "switch off": "disable",
    "shut off": "disable",
    "turn up": "increase",
    "turn down": "decrease",
    "put on": "play",
    "work out": "calculate",
    "add up": "sum",
    "tick off": "complete",
    "check off": "complete",
    "cross off": "complete",
    "roll back": "rollback",
    "back up": "backup",
    "push back": "postpone",
    "write down": "note",
    "start over": "reset",
    "bring back": "return",
    "bringing back": "return",
    "give back": "return",
    "how big": "size",
    "how large": "size",
}
"""Pairs of words, and the one word that says the same."""
