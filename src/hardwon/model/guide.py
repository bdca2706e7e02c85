"""What a model is told about triggers, by MCP's `remember` and by `adopt`. It writes nearly every trigger from this alone.

Claude Code cuts a tool's description at 2,048 characters, so the kinds are in the parameters' descriptions.
"""
# ruff: noqa: E501  (the lines are as the model sees them)

LANGUAGE = r"""It fires if ANY `when` holds, EVERY kind in `only` holds (values of one kind are alternatives) and NO `unless` holds, all tested on one command, one edited file, or the stop. Cover the usual other spellings of the mistake. Spare what the rule allows: the right form, comments, other languages, exempt files.
COMMAND is parsed, no regex: that program with at least those words and flags, anywhere in a line. `command:` does not see through launchers (npx, uv run, python -m): list the wrong forms.
GLOB is a .gitignore line; {a,b} works.
TEXT is a case-sensitive substring, or /regex/ with flags i, m, s. RE2: no look-around or back-references.
Examples:
{"rule":"Use `just spec`, not rspec","when":["command:rspec","command:bundle exec rspec"],"breaks":["rspec -f d"],"allows":["just spec"]}
{"rule":"No sleeps in tests","when":["adds:/\\b(Thread|SECONDS)\\.sleep\\(/"],"only":["path:*Test.java"],"unless":["adds:/^\\s*(//|\\*)/"],"breaks":[{"path":"ATest.java","adds":"Thread.sleep(9);"}],"allows":[{"path":"ATest.java","adds":"// Thread.sleep(9)"}]}
{"rule":"Run tflint before committing Terraform","when":["command:git commit"],"only":["changed:*.tf"],"unless":["ran:tflint"],"breaks":[{"command":"git commit","changed":["a.tf"]}],"allows":[{"command":"git commit","changed":["a.tf"],"ran":["tflint"]}]}
{"rule":"Note API changes in NEWS","when":["stop"],"only":["changed:proto/"],"unless":["changed:NEWS"],"breaks":[{"changed":["proto/a"]}],"allows":[{"changed":["proto/a","NEWS"]}]}
{"rule":"No new notebooks unless asked","when":["creates:*.ipynb"],"unless":["prompt:/notebook|ipynb/i"]}
{"rule":"Keep handlers thin","when":["path:handlers/"],"remind":true}
{"rule":"Answer in French","when":["start"]}"""

REMEMBER = f"Save a rule, with a trigger that stops the mistake in later sessions.\n{LANGUAGE}"

WHEN = r"""KIND:VALUE, for the wrong thing.
command:COMMAND
adds:TEXT, removes:TEXT: an edit adds or removes such a line (an altered line is both). One line at a time, unless the regex has \n
path:GLOB: any change to that file; for a rule about its content use adds
creates:GLOB: a new file
opens:GLOB: reading it
tool:NAME
stop: the turn ends; for what must be done by then. Needs only or unless
start: told as a session starts; for every reply
These only tell: error:WORDS, prompt:WORDS, skill:NAME"""

ONLY = """Any kind of `when` but start and stop, or a condition:
contains:TEXT: anywhere in the file after the edit (^ and $ are a line's ends)
args:TEXT: one argument, unquoted (such as a commit message), or the whole command
changed:GLOB: changed in this turn (at a stop) or since the last commit
ran:COMMAND: passed since the last edit, under any launcher; `ran:A && B` needs both
staged:GLOB: the commit would include it
branch:GLOB: checked out
read:GLOB: read in this session
reply:TEXT: your final message, at a stop
prompt:WORDS or /regex/i: the user's request"""

CEL = """cel:EXPRESSION: a CEL expression on `tool`, `args`, `prompt` and `calls` (earlier ones, each with tool, args, ok and result) is true, as in `args.amount > 500`. For the arguments of a tool that is no shell"""

UNLESS = """Exceptions, with the kinds of `only`. After `when adds:`, an `adds:` here tests that same line: use it in \
place of look-ahead. For "always do X", fire on the occasion, unless X. For "unless asked", use prompt:"""

BREAKS = """Violations: the trigger must fire on each, or the call is refused with the reason. Each is a shell command, \
or an object with any of command, tool, args, path, adds, removes, contains (the rest of the file), reply, prompt, \
branch, and the lists staged, changed, ran, read. Always give one or two, and `allows`"""

ALLOWS = "Near misses that it must let through, in the same form"

REMIND = """Only tell the rule when it fires, and hold nothing up. For rules that need judgement, where no pattern \
tells a violation from good work: scope them with `when`"""
