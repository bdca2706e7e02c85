"""Words that are known to be nobody's own. Any word that is missing here is treated as if it could be a name."""

from functools import lru_cache

from hardwon.text.vocabulary import COMMON_WORDS, STOP_WORDS

# General English, and the language of errors and of customer service. It has no places, and no words for a person's
# health, faith or origin.
_MORE = """
    abort absolutely accident accurate achieve activate addition additional adjust admin advance advice affect afraid
    afternoon age ago agree air alert allowance alright alternative altogether amazing analysis annoy anybody anymore
    anyone anyway anywhere apart apologize apology applicable appointment appreciate appropriate approval approve
    arrange arrival arrive article assign assist assistance associate attach attachment attention attribute audit
    authenticate authentication authorization authorize availability average aware awesome backup bag baggage balance
    bank barely batch began believe belong benefit beyond bigger billing birth blank board book boolean bother bought
    brand brief brought browser budget bulk bunch business busy buy byte cabin cache calculate calendar cancel
    cancellation capacity card careful cart cash catalog category cent center certificate chance channel chapter charge
    chat cheap checkout chose chosen city claim clarify cloud cluster codec colour combine comma communication company
    compensation compile complain complaint concern conclusion confirmation conflict confuse confusion connection
    consent constraint contact container contract conversation cool corrupt country coupon course credential credit
    criteria currency cursor customer daily damage dash dashboard database deadline deal dear debit decimal decision
    decline decode deduct defect definitely delay deliver delivery demand deny depart department departure deploy
    deposit deprecate desk despite destination determine device dictionary digit disappoint discount discuss dispute
    divide division dollar domain double doubt downgrade download due duplicate duration economy elevate eligible
    elsewhere email employee encode encounter endpoint enjoy enquiry entity equal escalate especially establish estimate
    evening eventually everybody everyone everywhere exceed exchange exclude excuse existent expensive experience
    expiration expire expiry expression extend extension external fair family fare fatal fault favor favour fee feedback
    felt fetch fewer five flight float fly forbid forbidden foreign forever forget forgot forgotten frame frequent
    friend frozen frustrate fund gateway gave gift glad gone guarantee guess guest guide hang happy heard held hello hey
    hi higher history holiday honest host hotel human hundred hurry hyphen identifier identify identity ids illegal
    immediate inactive incomplete incorrect increase indeed indicate individual inform inquiry insist instruction
    insufficient insurance integer integrity intend interest interrupt introduce inventory investigate invite invoice
    involve itinerary join journey larger legal letter license lock login logout longer lookup love lower lowercase
    luggage machine mail maintenance malformed manage mandatory maximum meet membership memory menu merge migrate
    migration mind minimum mismatch misunderstand mix mobile money monthly morning nah nearly necessary negative network
    nevertheless night nine nobody non nope notification notify nowhere numeric obtain obviously offer office official
    offline oh online opposite ordinal origin outbound overdue overflow overwrite owe owner paid panic paragraph parcel
    partial particular passenger password patch pay payload payment pending percent perfect perhaps period permanent
    permission permit person personal phone photo phrase pipeline platform plus pm policy polite port portal positive
    postal preference prefix premium presence price primary prior priority procedure proceed profile progress prohibit
    promise proof protect purchase purpose qualify quality quantity queue quickly quit quota quote rebook receipt
    recipient recognize recommend recover redeem refer refresh refund refuse regard region register regret reject
    relation release remainder remind reminder remote renew renewal reorder repair replacement reschedule reservation
    reserve respond restart restore restrict resubmit resume retrieve retry revert revoke role room route sale sample
    satisfy schedule schema score seat security sell seller sense sentence sequence serious seven shell ship shipment
    shipping shop shut signature situation six slash slot sold solve somebody someone sometimes somewhere soon sooner
    sorry sound speak specify spell spend spent spoke staff stage stand stick stock straight stream strict stuck stuff
    subject submit subscribe subscription succeed successful sufficient suffix suit sum summarize supply suppose suspend
    symbol sync syntax taken tax template temporary ten terrible thought thread threshold throughout ticket timeout
    timestamp timezone token told tone tonight topic transaction transfer translate travel trip trouble trust truth
    twice unable unauthorized unavailable unclear undefined understood undo unexpected unfortunately unique unlock
    unpaid unrecognized unset unsupported upgrade upload upper uppercase urgent useless validate validation variant
    vendor verification violate violation visit voice volume voucher waive wallet warehouse warranty waste website
    weekend weekly weight welcome wish withdraw wonder worker workflow worry worse worst worth yeah yep zip zone
"""
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ALSO_NAMES = frozenset("al du le long mark max na page su".split())
# Lessons need these words, so they are in doubt only with a capital.
_NAMES_WITH_A_CAPITAL = frozenset(
    "bank banks best brand case cash chance child childs day don field fields good head key keys little love loving "
    "low may means peoples price sales sellers short small weeks wells will worth".split()
)
_WORDS = (STOP_WORDS | COMMON_WORDS | {*_MORE.split(), *WEEKDAYS}) - _ALSO_NAMES
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")),
    *(("est", ""), ("est", "e"), ("fully", ""), ("able", ""), ("able", "e"), ("error", ""), ("exception", "")),
)
# These also make names of words: Walker and Tally. So they count only in a long word with no capital.
_ENDINGS_IN_LOWER_CASE = (("er", ""), ("er", "e"), ("ly", ""))


@lru_cache(maxsize=4096)
def is_plain(word: str) -> bool:
    """Whether it is an everyday word in some form, a single letter or digit, or a name such as `order_id` of those."""
    if "_" in word:
        return all(is_plain(part) for part in word.split("_") if part)
    lowered = word.lower()
    if lowered in _WORDS or (len(word) == 1 and word.isascii()):
        return True
    endings = _ENDINGS + _ENDINGS_IN_LOWER_CASE if word.islower() and len(word) > 6 else _ENDINGS
    for ending, was in endings:
        root = lowered.removesuffix(ending)
        if root != lowered and len(root) > 2 and (root + was in _WORDS or _undoubled(root) in _WORDS):
            return True
    return False


def may_be_a_name(word: str) -> bool:
    """Whether it is an everyday word that people are also called, written as they would be: `Will` or `PRICE`."""
    return word[:1].isupper() and word.lower() in _NAMES_WITH_A_CAPITAL


def is_nobodys(word: str) -> bool:
    """Whether it may be passed on just as it is written."""
    return is_plain(word) and not may_be_a_name(word)


def _undoubled(root: str) -> str:
    """`shipp`, of `shipped`, is `ship`."""
    return root[:-1] if root[-1] == root[-2] else ""
