"""General English about parameters: what a name says of its values, and which words lead up to them."""

from tui_console.ranking.thesaurus import word_pairs, word_set

KINDS = {
    "url": "url uri link href website endpoint webpage",
    "email": "email mail cc bcc",
    "path": "path file filename filepath directory dir folder cwd mount",
    "datetime": "datetime timestamp when at",
    "date": "date day due deadline since until birthday checkin checkout",
    "time": "time",
    "color": "color colour",
    "language": "language lang locale",
    "currency": "currency",
    "id": "id uuid pid sku isbn number num sha hash ref symbol ticker version zip postcode code pin phone",
    "host": "host hostname domain ip server",
    "place": "city location place country address town region origin airport station venue timezone room county",
    "person": "user username person assignee recipient author contact owner customer attendee guest member sender "
    "reviewer employee artist payee participant who student patient player client friend manager teacher",
    "query": "query q keyword term search pattern topic filter question word",
    "title": "title subject summary headline task item todo",
    "text": "text message msg content body note description comment prompt sentence reason memo thought input "
    "sql statement command script phrase reply observation fact",
    "formula": "expression expr formula equation",
    "group": "namespace project repo repository channel category database table bucket workspace team group "
    "environment playlist list board collection cluster calendar album department",
    "name": "name key label alias",
    "money": "amount price cost budget total",
}
"""The words that show a parameter's kind. In a name of several words, the last of these decides."""

FORMATS = {"uri": "url", "file-path": "path", "directory-path": "path", "date-time": "datetime", "uuid": "id"}
"""The kind of each of a schema's formats that is not itself the name of one."""
SHAPES_OF_KIND = {"url": ("url", "path"), "email": ("email",), "person": ("email",), "path": ("path",)}
SHAPES_OF_KIND |= {"id": ("code", "number"), "host": ("path", "code")}
"""The shapes of token that can hardly be anything but a value of this kind."""
MOMENTS = ("date", "time", "datetime")
PROSE = ("text", "title", "query", "formula")

LEADS_OF_NAME = {
    "from source src origin old start begin since sender departure depart after checkin head": (
        "from since after between starting leaving off"
    ),
    "to target destination dest dst new end until recipient output arrival before checkout return": (
        "to into onto as until till before through in ending returning"
    ),
    "max maximum": "under below less cheaper fewer most max within to",
    "min minimum": "over above more greater least min from between",
    "limit count top n k results size": "first top last latest most only",
}
"""For the words of a parameter's name, those that lead up to its value. They go before those of its kind."""
LEADS_OF_KIND = {
    "url": "to at from of",
    "email": "to",
    "path": "in to from at into of under inside as called named",
    "date": "on for by",
    "time": "at for",
    "datetime": "at on for",
    "color": "to in",
    "language": "in into to",
    "place": "in at for near around of",
    "person": "to for with by of from",
    "query": "for about regarding containing contains matching mentioning mention like called named on",
    "title": "called named titled entitled about to for :",
    "text": "saying says say that : with to reading for because",
    "group": "in on to into from of under",
    "name": "called named",
}
OPENERS = word_set("saying says : = titled entitled called named")
"""What follows one of these is a value, whatever its words are."""
LINKS = word_set("is of for to as be at = : set")
"""These may stand between a parameter's name and its value."""
DENIALS = word_set("no not without non never exclude excluding skip skipping hide omit ignore except disable")

LANGUAGES = word_pairs(
    "english:en french:fr german:de spanish:es italian:it portuguese:pt dutch:nl swedish:sv norwegian:no "
    "danish:da finnish:fi icelandic:is polish:pl czech:cs slovak:sk hungarian:hu romanian:ro bulgarian:bg "
    "greek:el russian:ru ukrainian:uk croatian:hr serbian:sr bosnian:bs turkish:tr arabic:ar hebrew:he "
    "persian:fa hindi:hi bengali:bn urdu:ur tamil:ta thai:th vietnamese:vi indonesian:id malay:ms chinese:zh "
    "mandarin:zh japanese:ja korean:ko swahili:sw latin:la welsh:cy irish:ga catalan:ca"
)
CURRENCIES = word_pairs(
    "dollar:USD buck:USD euro:EUR pound:GBP sterling:GBP yen:JPY franc:CHF yuan:CNY rupee:INR won:KRW peso:MXN "
    "zloty:PLN usd:USD eur:EUR gbp:GBP jpy:JPY chf:CHF cny:CNY inr:INR cad:CAD aud:AUD nok:NOK sek:SEK dkk:DKK "
    "usdollar:USD canadiandollar:CAD australiandollar:AUD britishpound:GBP japaneseyen:JPY swissfranc:CHF"
)
