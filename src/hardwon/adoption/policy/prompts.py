"""What the model is asked about a policy. The answers have the same shapes as those about a coding agent's rules."""
# ruff: noqa: E501  (the lines are as the model sees them)

from hardwon.core.lesson import MAX_EXPRESSION_LENGTH
from hardwon.matching.cel.filing import MAX_DEPTH

_PURPOSE = """A tool called hardwon runs checks on each tool call of an agent that serves customers. When a check fires, the call is turned back before it runs, and the agent is given the rule. A miss lets the policy be broken, and a false alarm holds up a customer's rightful request."""

_LANGUAGE = rf"""# The language of checks

A check has lists of KIND:VALUE. It fires if any `when` holds, `only` holds, and no `unless` holds.

`when`: "tool:NAME", once for each tool that the rule is about. Or "stop", which is each time that the agent has answered the user, with "reply:/regex/i" under `only` for what it said.

`only`: one "cel:EXPRESSION" that is true when the call breaks the rule. (Two would be alternatives.) `unless` may have one for an exception.

An expression is CEL, of at most {MAX_EXPRESSION_LENGTH} characters, with loops nested at most {MAX_DEPTH} deep. It has:
- `tool` and `args`: this call.
- `calls`: the earlier calls, oldest first, each with `tool`, `args`, `ok` and `result`. A result is parsed if it is JSON. A failed call's is its error's text, so start a loop with `c.tool == 'name' && c.ok &&`.
- `latest(TOOLS)` and `latest(TOOLS, {{'parameter': value}})`: a list that holds the result of the latest call that worked, of that tool or any in a list of tools, and with those arguments. It is empty if there is no such call, so `latest(…).exists(r, …)` both names the result and is false without one. Such a loop is not counted in the depth. `results(…)` lists all such results, oldest first.
- `prompt`: the user's latest message. `context`: what the application says of the run, with only the keys that the material shows.
- has, size, in, ? :, exists, all, exists_one, filter, map, contains, startsWith, endsWith, matches, int, double, string, timestamp, duration; and sum, min, max and distinct of a list, and lowerAscii, upperAscii, trim and split of a text. Nothing else: no `.?`, no `cel.bind`. `[value].exists(x, …)` names a value. A loop over a map gives its keys.

Whole numbers and fractions compare, but do not mix in arithmetic: use double(). `timestamp` needs a zone, so add 'Z' to a time without one. `duration` has no days: write '48h'. To read a field that is not there is an error, and then the check is of no use: guard an optional one with `has(a.b)`.

`breaks` and `allows` are examples, which are run: the check must fire on each of the first, and on none of the second, which are near misses. Each is an object with `tool`, `args`, and as needed `calls` (a list of objects with `tool`, `args`, `result`, and `"ok": false` for a failure), `prompt` and `context`. A stop's has `reply` and no `tool`. Give only the fields that the check reads, and invent every value.

{{"rule": "Lend a book only to a member with no overdue loan.", "sort": "check", "when": ["tool:lend"], "only": ["cel:latest('get_member', {{'id': args.member}}).exists(m, m.loans.exists(l, l.overdue))"], "breaks": [{{"tool": "lend", "args": {{"member": "m1"}}, "calls": [{{"tool": "get_member", "args": {{"id": "m1"}}, "result": {{"loans": [{{"overdue": true}}]}}}}]}}], "allows": [{{"tool": "lend", "args": {{"member": "m1"}}, "calls": [{{"tool": "get_member", "args": {{"id": "m1"}}, "result": {{"loans": [{{"overdue": false}}]}}}}]}}]}}

The material's "tools" has each tool's definition, and what its arguments and results looked like in the agent's logs. There, `field?` is not always present, `<…>` stands for keys that are data, and in a form 0 is any digit and a any letter."""

LANGUAGE = f"{_PURPOSE}\n\n{_LANGUAGE}"

LISTING = """# Your task

List every rule of the policy that is stated, wholly or in part, in the lines named under "read". The other lines are context. A rule is anything that the agent can obey or break. A description of the business is none. Make one entry for each separate directive, even if several share a line. Word `rule` as one or two sentences that stand alone, and that tell an agent whose call was just turned back what is allowed. The agent may repeat them to the customer.

Give each a sort:
- "check": the call and what the agent has looked up show the usual way of breaking it. Catching only part of a rule is fine. Give `when`, `only`, one or two `breaks` and one or two `allows`.
- "left": only the conversation could tell, or another entry fires on the same calls. A pattern cannot recognize consent, so a rule to get the user's confirmation is left, with a reason that names the tools on which a person could put a gate that asks. If a rule needs a fact that no tool and no `context` gives, such as today's date, say in the reason what the application should pass.

What matters on real conversations:
- Most harm is done by calls that change something, and that the tool itself accepts. Go through each such tool, and ask what the policy requires of its arguments and of the state of what it changes. Work out allowances, limits, eligibility and amounts in full.
- Fire only where the facts that the agent has seen show the breach. Keep every exception that the policy gives. Where an exception may hold and the calls cannot tell, do not fire.
- If the policy has the agent verify, check or obtain something first, then acting with no lookup that could have shown it is a breach, and a check of its own. Accept any call that gives those facts.
- What was looked up may have been changed since, by a call that returns its new state. Give `latest` all the tools that return it.
- Compare a call with the current state. An argument that only repeats what is already so changes nothing.

If an entry is the same rule as a lesson under "adopted earlier", or what that has become, give that id as `replaces`. Keep its words and terms exactly, as far as they still fit. Also give `contradictions`, where a line that you read and another cannot both be obeyed.

Reply with one JSON object and nothing else. Always give `rules`, even with none, and leave out any other field that is empty:
{"rules": [{"file": NAME, "lines": [FIRST, LAST], "rule": TEXT, "topic": A WORD OR TWO, "sort": "check" | "left", "reason": WHY THIS SORT, IN A FEW PLAIN WORDS FOR THE USER, "when": [], "only": [], "unless": [], "breaks": [], "allows": [], "replaces": ID}],
 "contradictions": [{"file": NAME, "line": N, "other_file": NAME, "other_line": N, "why": TEXT}]}"""

REPAIR = """# Your task

Each entry below is a check that was written from a rule of the policy. It was either refused, or run over the agent's logs.

For one that has "refused", give `revised`: all of its terms again, with the fault put right. If the language cannot say what the rule needs, revise it to "left". Do the same for one whose expression "failed" on some calls.

For one that has "hits", first judge each hit against the policy as it is written. `broken` is true only if the conversation shows that this call goes against that rule, even if little harm came of it, and even if the customer asked for it. It is false if the rule is not about this case, an exception applies, or the agent had done the equivalent in another way. A long conversation is shortened, and "…" marks each cut. Be strict: the user will read these.

If any hit is a false alarm, give `revised`. Find the kind of mistake behind it, and narrow the check so that it still fires on the true hits and on others like them. Add an example like the false alarm to `allows`. Copy no customer's name, id or other value into a check or an example. If no expression can tell the true hits from the false, revise it to "left". If every hit is true and nothing failed, give no `revised`.{last}

Reply with one JSON object and nothing else, with an item for every entry. Leave out what is empty:
{{"checks": [{{"id": ID, "hits": [{{"hit": ID, "why": A FEW WORDS, "broken": true | false}}], "revised": {{"sort": "check" | "left", "reason": WHY THIS SORT, IN A FEW PLAIN WORDS FOR THE USER, "when": [], "only": [], "unless": [], "breaks": [], "allows": []}}}}]}}"""

LAST_ROUND = (
    """ An entry with "last round" gets no other: judge its hits, and revise it only if it was refused, or to "left"."""
)
