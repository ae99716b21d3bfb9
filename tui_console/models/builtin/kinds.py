"""General English about parameters: what a name says of its values, and which words lead up to them."""

from tui_console.ranking.thesaurus import word_set

KINDS = {
    "url": word_set("url uri link href website endpoint webpage"),
    "email": word_set("email mail cc bcc"),
    "path": word_set("path file filename filepath directory dir folder cwd mount"),
    "datetime": word_set("datetime timestamp when at"),
    "date": word_set("date day due deadline since until birthday checkin checkout"),
    "time": word_set("time"),
    "color": word_set("color colour"),
    "language": word_set("language lang locale"),
    "currency": word_set("currency"),
    "id": word_set("id uuid pid sku isbn number num sha hash ref symbol ticker version zip postcode ts code digit pin"),
    "host": word_set("host hostname domain ip server"),
    "phone": word_set("phone telephone mobile"),
    "place": word_set(
        "city location place country address town region origin airport station venue timezone room county"
    ),
    "person": word_set(
        "user username person assignee recipient author contact owner customer attendee guest member sender "
        "reviewer employee artist payee participant who student patient player client friend manager teacher"
    ),
    "query": word_set("query q keyword term search pattern topic filter question word"),
    "title": word_set("title subject summary headline task item todo"),
    "text": word_set(
        "text message msg content body note description comment prompt sentence reason memo thought input "
        "sql statement command script phrase reply observation fact"
    ),
    "formula": word_set("expression expr formula equation"),
    "group": word_set(
        "namespace project repo repository channel category database table bucket workspace team group environment "
        "playlist list board collection cluster calendar album department"
    ),
    "name": word_set("name key label alias"),
    "limit": word_set("limit count top n k results size quantity qty many"),
    "money": word_set("amount price cost budget total"),
}
"""The words that show a parameter's kind. In a name of several words, the last of these decides."""

FORMATS = {
    "uri": "url",
    "url": "url",
    "email": "email",
    "path": "path",
    "file-path": "path",
    "directory-path": "path",
    "date": "date",
    "time": "time",
    "date-time": "datetime",
    "color": "color",
    "uuid": "id",
}
SHAPES_OF_KIND = {"url": ("url", "path"), "email": ("email",), "person": ("email",), "path": ("path",)}
SHAPES_OF_KIND |= {"id": ("code", "number"), "host": ("path", "code"), "phone": ("code", "number")}
"""The shapes of token that can hardly be anything but a value of this kind."""
MOMENTS = ("date", "time", "datetime")
PROSE = ("text", "title", "query", "formula")

ROLES = {
    "from": word_set("from source src origin old start begin since sender departure depart after checkin head"),
    "to": word_set("to target destination dest dst new end until recipient output arrival before checkout return"),
    "most": word_set("max maximum"),
    "least": word_set("min minimum"),
}
"""Parameters that come in opposed pairs."""
LEADS_OF_ROLE = {
    "from": word_set("from since after between starting leaving off"),
    "to": word_set("to into onto as until till before through in ending returning"),
    "most": word_set("under below less cheaper fewer most max within to"),
    "least": word_set("over above more greater least min from between"),
}
OPPOSITES = {"from": "to", "to": "from", "most": "least", "least": "most"}

LEADS_OF_KIND = {
    "url": word_set("to at from of"),
    "email": word_set("to"),
    "phone": word_set("to on at"),
    "path": word_set("in to from at into of under inside as called named"),
    "date": word_set("on for by"),
    "time": word_set("at for"),
    "datetime": word_set("at on for"),
    "color": word_set("to in"),
    "language": word_set("in into to"),
    "place": word_set("in at for near around of"),
    "person": word_set("to for with by of from"),
    "query": word_set("for about regarding containing contains matching mentioning mention like called named on"),
    "title": word_set("called named titled entitled about to for :"),
    "text": word_set("saying says say that : with to reading for because"),
    "group": word_set("in on to into from of under"),
    "name": word_set("called named"),
    "limit": word_set("first top last latest most only"),
}
OPENERS = word_set("saying says : = titled entitled called named")
"""What follows one of these is a value, whatever its words are."""
LINKS = word_set("is of for to as be at = : set")
"""These may stand between a parameter's name and its value."""
DENIALS = word_set("no not without non never exclude excluding skip skipping hide omit ignore except disable")

LANGUAGES = dict(
    pair.split(":")
    for pair in word_set(
        "english:en french:fr german:de spanish:es italian:it portuguese:pt dutch:nl swedish:sv norwegian:no "
        "danish:da finnish:fi icelandic:is polish:pl czech:cs slovak:sk hungarian:hu romanian:ro bulgarian:bg "
        "greek:el russian:ru ukrainian:uk croatian:hr serbian:sr bosnian:bs turkish:tr arabic:ar hebrew:he "
        "persian:fa hindi:hi bengali:bn urdu:ur tamil:ta thai:th vietnamese:vi indonesian:id malay:ms chinese:zh "
        "mandarin:zh japanese:ja korean:ko swahili:sw latin:la welsh:cy irish:ga catalan:ca"
    )
)
CURRENCIES = dict(
    pair.split(":")
    for pair in word_set(
        "dollar:USD buck:USD euro:EUR pound:GBP sterling:GBP yen:JPY franc:CHF yuan:CNY rupee:INR won:KRW peso:MXN "
        "zloty:PLN usd:USD eur:EUR gbp:GBP jpy:JPY chf:CHF cny:CNY inr:INR cad:CAD aud:AUD nok:NOK sek:SEK dkk:DKK "
        "usdollar:USD canadiandollar:CAD australiandollar:AUD britishpound:GBP japaneseyen:JPY swissfranc:CHF"
    )
)
