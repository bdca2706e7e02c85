"""Reads a command's words as its program does: subcommands, options with their values, and what it goes on to run."""

from hardwon.matching.shell.programs import Program, Programs

# Options that take no value in nearly every program. After any other unknown one, a word may be its value.
_SWITCHES = frozenset("-s -q -v -g -y -r --silent --quiet --verbose --global --yes --recursive --force --all".split())
_PRETENDING = ("--help", "--version", "--dry-run", "--dryrun")
_PACKAGED_AS = ("js", "mjs", "cjs", "phar")
_WINDOWS_ENDINGS = (".exe", ".cmd", ".bat")
# After an option with one of these roles, the remaining words are not the program's own.
_LAST_OPTIONS = ("command", "script", "code")


class Option:
    def __init__(self, name: str, value: str | None = None, role: str = "", is_certain: bool = True) -> None:
        self.name = name
        """Its usual spelling: `--force` for `-f`."""
        self.value = value
        self.role = role
        self.is_certain = is_certain
        """False if the value is only the next word, which may be an operand instead."""

    @property
    def is_off(self) -> bool:
        """Whether it is turned off, as in `--dry-run=none`."""
        return self.is_certain and self.value in ("false", "none")


class Arguments:
    """One command's words, read. With `is_trigger`, an option's value may have been left out."""

    def __init__(self, words: tuple[str, ...], programs: Programs, is_trigger: bool = False) -> None:
        self._words = words
        self._programs = programs
        self._is_trigger = is_trigger
        self._is_past_subcommands = False
        self.spelling = _without_folder(words[0])
        """The program's name as it was typed."""
        self.root = _look_up(words[0], programs)
        self.program = self.root
        """The row for the deepest subcommand that the table has."""
        self.operands: list[str] = []
        """Subcommands first, in their usual spelling."""
        self.subcommands = 0
        """How many of the operands led to `program`."""
        self.maybe_values: set[int] = set()
        """The operands that follow an option of which it is not known whether it takes a value."""
        self.options: list[Option] = []
        self.dashes: int | None = None
        """How many operands came before `--`."""
        self.inner: tuple[str, ...] = ()
        """The command that it runs."""
        self.script = ""
        """The shell code that it runs."""
        self.code = ""
        """The code in its own language that an interpreter is given."""
        self._waiting = list(reversed(words[1:]))
        if same_as := self.root.same_as or _as_subcommand(self.root, programs):
            name, *implied = same_as.split()
            self.root = self.program = programs.get(name)
            self._waiting += reversed(implied)
        self._read()

    def has(self, *names: str) -> bool:
        """Whether any of these options is given, and not turned off."""
        return any(option.name in names and not option.is_off for option in self.options)

    def values(self, role: str) -> list[str]:
        return [option.value for option in self.options if option.role == role and option.value]

    @property
    def own_operands(self) -> list[str]:
        """Those after the subcommands."""
        return self.operands[self.subcommands :]

    @property
    def pretends(self) -> bool:
        """Whether it only shows its help, or what it would do."""
        dry_run = self.program.dry_run
        for option in self.options:
            if option.name == "--" and not self.program.purpose:
                dry_run = []  # what follows is for another program, whose `-n` is its own
            elif option.name in ("-h", "-help", "--version"):
                # With a value these are a host and a version to install, and for `du` it is a format.
                is_format = option.name == "-h" and self.program.effect == "look"
                if option.value is None and option.name not in self.program.values and not is_format:
                    return True
            elif option.name in (*_PRETENDING, *dry_run) and not option.is_off and option.value != "0":
                return True
        return bool(self.operands) and self.operands[-1] in self.program.dry_run  # `aws s3 rm help`

    @property
    def detaches(self) -> bool:
        """Whether it returns without waiting for what it runs."""
        return self.program.detaches_with == ["*"] or self.has(*self.program.detaches_with)

    @property
    def other_inners(self) -> list[tuple[str, ...]]:
        """What else it may be running, where its words can be read in more ways than one."""
        found = [(program, *self.inner) for program in self.values("program")]
        if self.program.runs == "remote" and self.own_operands and self.inner:
            image = _without_folder(self.own_operands[-1]).partition(":")[0]
            if self._programs.has(image):
                found.append((image, *self.inner))  # `docker run hashicorp/terraform destroy`
        if not self.root.is_known and not self.inner:  # it may be a launcher itself: `ddev composer update`
            starts = [n for n, word in enumerate(self._words) if n and not word.startswith("-")]
            found += [self._words[start:] for start in starts[: 1 + min(1, len(self.maybe_values))]]
        if self.inner and not _look_up(self.inner[0], self._programs).is_known:
            # Each option that is not known may have taken a word.
            found += [self.inner[start + 1 :] for start in range(min(2, len(self.maybe_values)))]
        return found

    def _read(self) -> None:
        while self._waiting:
            word = self._waiting.pop()
            if word == "--" and self.dashes is None:
                self._read_dashes()
            elif self._is_option(word):
                self._read_option(word)
            else:
                self._read_operand(word)

    def _is_option(self, word: str) -> bool:
        if self.dashes is not None and self.program.operands:
            return False
        if word.startswith("+") and not self.operands:
            return True  # `cargo +nightly`, `chmod +x`
        if word.startswith("-"):
            return bool(word[1:2].strip())
        return "=" in word and word.partition("=")[0] in self.program.values  # `dd of=x`

    def _read_dashes(self) -> None:
        self.dashes = len(self.operands)
        self.options.append(Option("--"))
        program = self.program
        if program.runs:
            starts_command = program.after_dashes or len(self.own_operands) >= program.skip
        else:  # whatever else the program is, a word after its `--` is most likely a command
            starts_command = not (program.operands or program.has_tasks or "".join(self._waiting[-1:]).startswith("-"))
        if starts_command:
            self._take_command()

    def _read_option(self, word: str) -> None:
        name, equals, value = word.partition("=")
        if name in self.program.values or name in self.program.aliases or not self._is_cluster(name):
            if self.program.one_dash and name.startswith("--") and name not in _PRETENDING:
                name = name[1:]
            self._add_option(name, value if equals else None)
            return
        for position, letter in enumerate(word[1:], start=2):
            rest = word[position:]
            role = self.program.values.get(f"-{letter}")
            takes_rest = role is not None and role != "script"  # `bash -ce '…'`
            if rest and (takes_rest or not rest[0].isalpha()):
                self._add_option(f"-{letter}", rest.removeprefix("="))
                return
            self._add_option(f"-{letter}", None, is_last=not rest)

    def _is_cluster(self, name: str) -> bool:
        """Whether it is one-letter options run together, perhaps with a value: `-rf`, `-mfix`, `-i.bak`."""
        if not name.startswith("-") or name.startswith("--") or name[1:].isdigit() or self.program.one_dash:
            return False
        return self.program.is_known or "-" not in name[1:]

    def _add_option(self, name: str, value: str | None, is_last: bool = True) -> None:
        """Add an option in its usual spellings. `is_last` is false inside a cluster, where no word can follow it."""
        role = self.program.values.get(name, "")
        is_certain = True
        if value is None and self._waiting and role not in ("attached", "command"):
            value, is_certain = self._next_as_value(name, is_last)
        aliases = self.program.aliases
        if meaning := aliases.get(f"{name}:{value}"):
            self.options.append(Option(meaning))
        for spelling in aliases.get(name, name).split(","):
            self.options.append(Option(spelling, None if role == "command" else value, role, is_certain))
        if self._programs.has(f"{self.program.name} {name}"):
            self.program = self._programs.get(f"{self.program.name} {name}")  # `tar -x` is a subcommand in all but form
        if role in _LAST_OPTIONS:
            self._end_with(role, value)

    def _next_as_value(self, option: str, is_last: bool) -> tuple[str | None, bool]:
        """Take the next word as the option's value, if it may be that. Also returns whether that is certain."""
        word = self._waiting[-1]
        if option in self.program.values and not (self._is_trigger and word.startswith("-")):
            return self._waiting.pop(), True
        if is_last and self._may_take(option, word):
            self.maybe_values.add(len(self.operands))
            return word, False
        return None, True

    def _end_with(self, role: str, value: str | None) -> None:
        """Read what an option hands over to: `python -m MODULE`, `bash -c SCRIPT` or `node -e CODE`."""
        if role == "command":
            self._waiting += [] if value is None else [value]
            self._take_command()
            return
        if role == "script":
            self.script = value or ""
        else:
            self.code = value or ""
        self.operands += reversed(self._waiting)
        self._waiting.clear()

    def _may_take(self, option: str, word: str) -> bool:
        if option in _SWITCHES or option.startswith(("--no-", "+")) or word.startswith("-"):
            return False
        return not self._subcommand(word)

    def _subcommand(self, word: str) -> str:
        """Give the word in its usual spelling, if it is known as a subcommand here."""
        if self._is_past_subcommands:
            return ""
        word = self.program.aliases.get(word, word)
        return word if word in self.program.subcommands or self._programs.has(f"{self.program.name} {word}") else ""

    def _read_operand(self, word: str) -> None:
        program = self.program
        if subcommand := self._subcommand(word):
            self.operands.append(subcommand)
            self.subcommands = len(self.operands)
            self.program = self._programs.get(f"{program.name} {subcommand}")
        elif self._starts_command():
            self._waiting.append(word)
            self._take_command()
        else:
            is_first = len(self.operands) == self.subcommands
            self._is_past_subcommands |= len(self.operands) not in self.maybe_values
            self.operands.append(program.aliases.get(word, word) if is_first else word)

    def _starts_command(self) -> bool:
        program = self.program
        if not self.root.is_known and self.operands[:1] in (["exec"], ["run"]):
            return "--" not in self._waiting  # so many tools have this that it is worth guessing
        if not program.runs or len(self.own_operands) < program.skip:
            return False
        return not program.after_dashes or not ("--" in self._waiting or any(map(self._ends_options, self._waiting)))

    def _ends_options(self, word: str) -> bool:
        return self.program.values.get(word) in _LAST_OPTIONS

    def _take_command(self) -> None:
        self.inner = tuple(reversed(self._waiting))
        self._waiting.clear()
        if self.dashes is None and self.program.runs == "launcher" and "--" in self.inner[1:-1]:
            dashes = self.inner.index("--", 1)
            if self.inner[dashes + 1].startswith("-"):  # `npm exec eslint -- --fix`
                self.inner = self.inner[:dashes] + self.inner[dashes + 1 :]
        if self.program.runs == "itself":
            self.inner = (self.root.name, *self.inner)
        elif self.inner and " " in self.inner[0] and self.program.runs and "=" not in self.inner[0].split(" ")[0]:
            self.script = " ".join(self.inner)  # `ssh host 'cd app && make'`
            self.operands += self.inner
            self.inner = ()


def _without_folder(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    if name.lower().endswith(_WINDOWS_ENDINGS):
        name = name[:-4]
    return name[0] + name[1:].partition("@")[0] if name else path  # `npx prisma@6`


def _as_subcommand(program: Program, programs: Programs) -> str:
    """Spell a plug-in as the subcommand that it provides: `dotnet-ef` is `dotnet ef`."""
    owner, _, subcommand = program.name.partition("-")
    if program.is_known or not subcommand.isalpha():
        return ""
    row = programs.get(owner)
    return f"{owner} {subcommand}" if row.is_known and row.depth and not row.runs else ""


def _look_up(path: str, programs: Programs) -> Program:
    name = _without_folder(path).replace(" ", "_")
    stem, _, ending = name.rpartition(".")
    plainer = stem if ending in _PACKAGED_AS else name.rstrip("0123456789.").removesuffix("-")  # `python3.12`
    program = programs.get(plainer if programs.has(plainer) and not programs.has(name) else name)
    is_projects_own = "/" in path and not path.startswith(("/", "~", "$"))
    if is_projects_own and (program.effect != "run" or program.runs == "wrapper") and not program.purpose:
        return Program(name, {})  # `bin/test` is not the shell's `test`
    return program
