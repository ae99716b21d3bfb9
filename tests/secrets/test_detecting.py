"""What counts as a secret, by its name and by its shape."""

import json
from itertools import accumulate
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.secrets.arguments import learn_and_mask, without_secret_defaults
from tui_console.secrets.masking import MASK, SLICE, Secrets
from tui_console.secrets.names import is_secret_name
from tui_console.secrets.settings import without_secrets


def knowing(**variables):
    secrets = Secrets()
    secrets.learn(variables)
    return secrets


@pytest.mark.parametrize(
    "name",
    [
        *("OPENAI_API_KEY", "ApiKey", "AWS_SECRET_ACCESS_KEY", "HF_TOKEN", "OPENAI_API_KEY_2", "Authorization"),
        *(
            "AWS_BEARER_TOKEN_BEDROCK",
            "PGPASSWORD",
            "DB_PW",
            "X-Auth",
            "MYSQL_PWD",
            "STRIPE_KEY",
            "X_TOKEN_PROD",
            "X_CREDS",
            "SECRET_KEY_BASE",
            "AWS_ACCESS_KEY_ID",
        ),
    ],
)
def test_children_get_no_secret_nor_a_copy_of_one(name):
    assert without_secrets({name: "made-up-secret", "COPY": "made-up-secret", "PWD": "/x"}) == {"PWD": "/x"}


@pytest.mark.parametrize(
    "name",
    [
        *("PATH", "max_tokens", "api_key_header", "SSH_AUTH_SOCK", "monkey", "AWS_SECRET_NAME", "PARTITION_KEY"),
        *("nextPageToken", "PASSWORD_FILE", "TOKEN_URL", "secretId", "compass", "has_password", "progressToken"),
    ],
)
def test_ordinary_names_are_not_secrets(name):
    assert not is_secret_name(name)


def test_only_the_secret_one_of_two_equal_variables_is_withheld():
    variables = {"POSTGRES_USER": "postgres", "LAYOUT_KEY": "customer_id"}
    assert without_secrets(variables | {"POSTGRES_PASSWORD": "postgres"}) == variables


def test_a_number_or_a_common_word_is_masked_only_where_it_is_called_a_password():
    secrets = knowing(DB_PASSWORD="12345678", PG_PASSWORD="postgres", AWS_SECRET_NAME="production")
    plain = '{"id": 912345678, "n": 12345678, "db": "postgres", "stage": "production"}'
    assert secrets.mask(plain) == plain
    assert secrets.mask("DB_PASSWORD=12345678 PG_PASSWORD=postgres") == f"DB_PASSWORD={MASK} PG_PASSWORD={MASK}"
    assert json.loads(secrets.mask('{"password": 12345678}')) == {"password": MASK}


def test_a_word_is_masked_as_a_word_and_never_as_a_key():
    secrets = knowing(DB_PASSWORD="sunflower")
    assert secrets.mask({"sunflower": "a sunflower, sunflowers"}) == {"sunflower": f"a {MASK}, sunflowers"}


@pytest.mark.parametrize(
    ("value", "secret"),
    [
        ("Server=db;User Id=ann;Password=tiger lily;", "tiger lily"),
        ("https://api.example.com/v1?api_key=made9up8key7&x=1", "made9up8key7"),
        ("postgres://ann:p%40ss%2Fw0rd@db/shop", "p@ss/w0rd"),
        ("postgres://ann:p@ssw0rd@db/shop", "p@ssw0rd"),
        ('{"client_secret": "made-up-inner"}', "made-up-inner"),
    ],
)
def test_a_secret_inside_any_variable_is_known_on_its_own(value, secret):
    assert knowing(ANYTHING=value).mask(f"got {secret} here") == f"got {MASK} here"


def test_a_key_in_the_path_of_an_address_is_masked_and_the_rest_of_the_path_is_not():
    url = "https://mcp.example.com/servers/2027-01-04-release/s/Zm9vYmFy8Kd3hQ7xW2pL/mcp"
    assert knowing(url=url).mask(url) == url.replace("Zm9vYmFy8Kd3hQ7xW2pL", MASK)
    assert knowing(url="http://a/mcp?code=Fn7k3Yq9Zx8Qw6Er5Ty4Ui3Op2==").mask("Fn7k3Yq9Zx8Qw6Er5Ty4Ui3Op2==") == MASK


@pytest.mark.parametrize(
    "text",
    [
        "def login(password: str, api_key=None): return check(password=password, token=self.token)",
        'password = os.environ["PASSWORD"]; api_key = get_key(2); self.api_key = config.api_key2',
        '{"password": {"type": "string"}, "api_key": "${API_KEY}", "secret": true, "max_tokens": 100000}',
        "Use Bearer authentication, or Basic authentication, with Authorization: Bearer <token>.",
        "pip install sk-learn-for-beginners; task-9f8e7d6c5b4a39281706; see https://example.com:8080/a@b",
        '{"nextPageToken": "Zm9vYmFy8Kd3hQ7xW2pL", "key": "PROJ-1234", "sha": "9f8e7d6c5b4a39281706f5e4d3c2b1a0"}',
        '{"password": "required", "api_key": "OPENAI_API_KEY", "secret": "garden", "newPassword": "Your new one"}',
        "Plan: Basic 1080p/60fps+HDR\npassword: HashedPassword\nhttps://host:port/a@b",
        "The password is too short. Passwords: 3. pass 2 of 3; key=value; ?sort_key=created_at&key=name",
    ],
)
def test_code_and_prose_about_secrets_stay_as_they_are(text):
    assert Secrets().mask(text, "file") == text


@pytest.mark.parametrize(
    "frame",
    [
        *("DB_PASSWORD={}", "<password>{}</password>", "Cookie: session={}; a=b", "?X-Amz-Signature={}&a=b"),
        *(
            "https://hooks.slack.com/services/T01/B02/{}",
            "https://api.telegram.org/bot1234567:{}/getMe",
            "curl -u a:{} x",
        ),
    ],
)
def test_a_secret_is_found_by_its_place(frame):
    assert Secrets().mask(frame.format("made9up8made7up6made5up4made3up2")) == frame.format(MASK)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ('{{"client_secret": "{}"}}', "zzTopValue"),
        ('{{"password": "{}"}}', "Tr0ub4dor and 3"),
        ("password: {}\nuser: ann", "correcthorsebattery"),
        ("postgres://ann:{}@db/x", "pa/ss9Xq"),
        ("password='{}'", 'ab"cd12xy'),
        ("Set-Cookie: theme=dark; sid={}", "S3ss10nId998877"),
        ("Basic {}", "YW5uOmh1bnRlcjI="),
    ],
)
def test_a_secret_need_not_look_random(frame, secret):
    assert Secrets().mask(frame.format(secret)) == frame.format(MASK)


@pytest.mark.parametrize("spell", [quote, quote_plus, lambda text: repr(text)[1:-1]])
def test_a_known_secret_is_masked_as_programs_spell_it(spell):
    secret = 'it\'s "Cc1" 2/x+Y9'
    assert knowing(DB_PASSWORD=secret).mask(f"<{spell(secret)}>") == f"<{MASK}>"


def test_a_private_key_is_masked_in_a_log_though_it_comes_by_line():
    lines = [
        "-----BEGIN RSA PRIVATE KEY-----",
        "bWFkZSB1cCBmb3IgYSB0ZXN0",
        "QUJD",
        "-----END RSA PRIVATE KEY-----",
        "ok",
    ]
    shown = list(accumulate(lines, lambda before, line: Secrets().mask_line(line, before)))
    assert shown == [lines[0], MASK, MASK, *lines[3:]]


def test_two_secrets_never_share_a_variable():
    secrets = Secrets()
    assert [secrets.variable_for(value, "PW") for value in "aba"] == ["PW", "PW_2", "PW"]


def test_a_private_key_is_masked_plain_and_in_json():
    pem = "-----BEGIN PRIVATE KEY-----\nbWFkZSB1cCBmb3IgYSB0ZXN0\nbWFkZSB1cCBhZ2Fpbg==\nQUJD\n-----END PRIVATE KEY-----"
    expected = f"-----BEGIN PRIVATE KEY-----\n{MASK}\n-----END PRIVATE KEY-----"
    assert Secrets().mask(pem) == json.loads(Secrets().mask(json.dumps(pem))) == expected


@pytest.mark.parametrize(
    ("sentence", "shown"),
    [
        (
            "log in as ann with password hunter2, then list orders",
            f"log in as ann with password {MASK}, then list orders",
        ),
        ("my password is swordfish.", f"my password is {MASK}."),
        ("set the db password to 'blue moon'", f"set the db password to '{MASK}'"),
        ("use the token 9f8e7d6c5b4a3928 please", f"use the token {MASK} please"),
        ("my password for the shop is Gr33nFrog, keep it", f"my password for the shop is {MASK}, keep it"),
        ("use Lem0nTr33 as the password", f"use {MASK} as the password"),
        ("sign in as Ann2024, pw zebra9", f"sign in as Ann2024, pw {MASK}"),
        ("log in as ann with password swordfish", f"log in as ann with password {MASK}"),
        ("help me with password recovery", "help me with password recovery"),
        ("reset the password of Ann2024", "reset the password of Ann2024"),
        ("my password is expired", "my password is expired"),
        ("reset my password today", "reset my password today"),
        ("make a password with 12 letters", "make a password with 12 letters"),
        ("generate a password 16 characters long", "generate a password 16 characters long"),
    ],
)
def test_a_secret_is_found_in_a_sentence_and_stays_with_the_model_that_was_told(sentence, shown):
    secrets = Secrets()
    secrets.learn_said(sentence)
    assert (secrets.mask(sentence), secrets.mask(sentence, "model")) == (shown, sentence)


def test_an_argument_is_masked_by_its_name_however_short():
    arguments = {
        "user": "ann",
        "password": "ann",
        "auth": {"Authorization": "Bearer x"},
        "token": "ETH",
        "key": "a1b2c3d4",
    }
    assert learn_and_mask(Secrets(), arguments) == arguments | {"password": MASK, "auth": {"Authorization": MASK}}


def test_an_issued_access_token_can_be_passed_on_but_is_never_stored():
    result = {"access_token": "made9up8token7", "refresh_token": "made6up5token4"}
    secrets = Secrets()
    assert secrets.mask(result, "model") == dict.fromkeys(result, MASK)
    secrets.learn_issued(json.dumps(result))
    assert secrets.mask(result) == secrets.mask(result, "model") == result | {"refresh_token": MASK}
    assert secrets.mask(result, "file") == dict.fromkeys(result, MASK)


def test_a_schema_keeps_its_names_and_loses_a_secret_default():
    secrets = knowing(A_TOKEN="customer_id", B_TOKEN="made-up-12345")
    field = {"default": "made-up-12345", "description": "Such as made-up-12345", "enum": ["customer_id"]}
    shown = without_secret_defaults({"properties": {"customer_id": field}}, secrets)
    assert shown == {"properties": {"customer_id": {"description": f"Such as {MASK}", "enum": ["customer_id"]}}}


@given(st.text("abcdef0123", min_size=7), st.text(), st.text())
def test_a_known_secret_never_survives_masking(secret, before, after):
    secret = f"{secret}7a"
    secrets = Secrets()
    secrets.add(secret)
    [(key, [value])] = secrets.mask({secret: [before + secret + after]}).items()
    assert key == MASK and secret not in value


PARTS = [
    "password",
    "api_key",
    "=",
    ": ",
    '"',
    "'",
    "\\",
    "\n",
    ";",
    "?",
    "Bearer ",
    "://",
    "@",
    ":",
    "a1b2c3d4e5",
    "1234",
    " ",
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


@given(st.dictionaries(TEXTS, TEXTS | st.integers(1234, 1235) | st.dictionaries(TEXTS, TEXTS)))
def test_masked_json_is_still_json(data):
    for text in (json.dumps(data), json.dumps({"text": json.dumps(data)})):
        assert isinstance(json.loads(knowing(PIN_PASSWORD="1234").mask(text, "file")), dict)


def test_a_long_list_is_masked_like_a_short_one():
    rows = [{"id": number, "note": "plain"} for number in range(1000)]
    assert Secrets().mask(rows) is rows
    assert Secrets().mask([*rows, {"password": "hunter22"}, *rows])[1000] == {"password": MASK}


@pytest.mark.parametrize("shift", [-30, -5, 0, 5])
def test_a_secret_on_the_edge_of_a_slice_is_masked(shift):
    frame = " " * (SLICE + shift) + '"password": "{}"' + " " * 100
    assert Secrets().mask(frame.format("made9up8made7up6")) == frame.format(MASK)
