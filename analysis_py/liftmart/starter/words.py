"""What the names of columns, events and variants suggest. Each list has the likeliest first."""

import re
from collections.abc import Sequence


def plain(name: str) -> str:
    """As lower-case words with underscores between: anonymousId and `Anonymous ID` are one."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def rank(name: str, patterns: Sequence[str]) -> int:
    """The place of the first pattern that is the whole name, or else the number of patterns."""
    fits = (bool(re.fullmatch(pattern, plain(name))) for pattern in patterns)
    return [*fits, True].index(True)


def fits(name: str, *patterns: str) -> bool:
    return rank(name, patterns) < len(patterns)


def _holding(words: str) -> str:
    return f"(.*_)?({words})(_.*)?"


# Files
PEOPLE = r"(.*_)?(users|profiles|customers|clients|people|members|accounts|demographics)"
LINKS = _holding(r"identif\w*|identities|alias\w*|links")

# Columns
ID = r"(?!.*(paid|valid|android|liquid|hybrid|void|bid)$)((.*_)?(uu|gu|u)?id|.*[a-z]{4}id|column_\d+|unnamed_\d+|index)"
PERSON = r".*(user|visitor|customer)_?id"
GROUPING = (
    r"(school|class|classroom|store|shop|team|company|account|org|clinic|hospital|village|cluster"
    r"|household|market|city|region)_?(id.?)?"
)
VARIANT = (
    r"(.*_)?(variant|variation|arm|treatment)(_(id|name|key|group))?"
    r"|(.*_)?(ab|test|exp|experiment|experimental|study)_?(group|bucket|cell)|群|firebase_exp_\d+",
    r"group|grp|treated|treat|is_treat(ed|ment)|bucket|condition|assignment|グループ",
    r"version|segment|experiment|test|ab_test|abtest",
)
EXPERIMENT = (
    r"(.*_)?experiment_?(id|key)",
    r"(.*_)?experiment(_?name)?|実験",
    r"(ab_?)?test(_(id|name|key))?|exp(_(id|name))?|flag(_key)?|feature_flag",
)
TIME = _holding(r"at|on|ts|dt|day|when|\w*(date|time|stamp|日時|日付)")
ARRIVAL = _holding(
    r"(ingest|receiv|insert|sync|process|updat|modif|export|upload|import|arriv|collect|extract)\w*"
    r"|load|loaded|etl|server|batch|partition"
)
OF_A_PERSON = _holding(r"birth\w*|dob|born|sign_?up|signed_up|regist\w*|first|last|expir\w*")
OF_ASSIGNMENT = _holding(r"(assign|expos|enrol|randomi|event|occur)\w*")
AMOUNT = (
    r"(.*_)?revenue",
    r"(.*_)?(amount|total|spend|spent|sales)|金額",
    r"((order|purchase|event)_)?value",
    r"price",
)
DURATION = _holding(r"ms|latency|load_time")
RUNNING_TOTAL = _holding(r"ltv|lifetime|(user|person|group)_properties|traits|set|context")
UPTAKE = r"(is_|was_)?(exposure|exposed)"
PAST = r"(pre|prior|prev|previous|past|baseline|lag|lagged)_"
BEFOREHAND = (
    _holding(r"pre|prior|prev|previous|past|baseline|before|lag\w*|histor\w+|recency|tenure"),
    _holding(r"age|sex|gender|male|female|race|educ|education|married|birth\w*|newbie|zip|country"),
    r"black|hisp|hispan|hispanic|white|marr|nodegree|pair|block|stratum|strata|[fx]_?\d+",
    r"(.*_)?(hour|weekday|os|browser|device|platform|version)|day|week|month|year",
    GROUPING,
)

# Columns and events
GOALS = (
    _holding(
        r"conver(t|ts|ted|sion|sions)|purchased?|purchases|bought|paid|transaction|購入"
        r"|(order|checkout|payment)_(completed?|placed|succeeded)|(completed|placed)_order"
    )
    + r"|orders?|ordered",
    _holding(r"subscri(be|bed|ption)|sign_?up|signed_up|enroll?ed|booked|booking|lead|upgraded?"),
    _holding(r"revenue|spend|spent|sales|outcome|response|responded|success") + r"|y|y_.*|yes",
    _holding(r"retention|retained|checkout|cart"),
    _holding(r"click|clicks|clicked|visit|visits|visited"),
)
APPROACH = _holding(r"(view|click|tap|open)(s|ed|ped)?|page|screen|button|intent|attempt\w*")
REFUND = _holding(r"refund\w*")
HARM = _holding(
    r"(error|crash|exception|fail|cancel|unsubscri|churn|refund|bounce|complain|uninstall|abandon)\w*"
    r"|latency|load_time|load_ms|infect\w*|death|deaths|defects?"
)

# Events
EXPOSURE = (
    _holding(r"exposure|exposed|assignment|assigned|bucketed")
    + r"|(viewed_)?(experiment|experience|ab_test|variant)"
    r"(_(view|viewed|impression|start|started|enrolled|entered|seen|shown))?"
)

# Variants
CONTROL = (
    r"(control|ctrl)([_\d].*|group)?|.*_control|対照.*",
    r"placebo|baseline|holdout|psa|untreated",
    r"(original|default|current|existing|old|regular|standard|usual)(_.*)?|旧.*",
    r"off|none|no|false|0(_0)?",
    r"no_.*|(.*_)?a",
)
