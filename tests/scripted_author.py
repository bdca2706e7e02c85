"""A scripted model for `adopt`, which answers from a table of rules."""

import json

NO_NPM = {"sort": "check", "when": ["command:npm"], "breaks": ["npm install"], "allows": ["pnpm install"]}
NO_LOG = {
    "sort": "check",
    "when": ["adds:console.log"],
    "breaks": [{"path": "src/a.ts", "adds": "console.log(1)"}],
    "allows": [{"path": "src/a.ts", "adds": "log(1)"}],
}
THIN = {"sort": "reminder", "when": ["path:handlers/"], "reason": "It takes judgement."}
LEFT = {"sort": "left", "reason": "It is general."}
INSTRUCTIONS = "# Shop\n\n- Never use npm.\n- Never use console.log.\n- Keep handlers thin.\n- Be kind.\n"
RULES = {"Never use npm.": NO_NPM, "Never use console.log.": NO_LOG, "Keep handlers thin.": THIN, "Be kind.": LEFT}


def material_of(prompt):
    return json.loads(prompt.partition("<material>")[2].rpartition("</material>")[0])


class Author:
    """It lists each of `rules` that is in a line to read. `is_true` judges a hit, and `revise` gives new terms."""

    def __init__(self, rules=RULES, is_true=lambda hit: True, revise=lambda entry: None, **more):
        self.rules, self.is_true, self.revise, self.more = rules, is_true, revise, more
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        material = material_of(prompt)
        if "entries" in material:
            return json.dumps({"checks": [self._repair(entry) for entry in material["entries"]]})
        return json.dumps({"rules": list(self._listed(material))} | self.more)

    def _listed(self, material):
        for file in material["files"]:
            ranges = [tuple(map(int, each.split("-"))) for each in file.get("read", "0-0").split(", ")]
            for number, line in file["lines"].items():
                for rule, terms in self.rules.items():
                    if rule in line and any(first <= int(number) <= last for first, last in ranges):
                        yield {"file": file["file"], "lines": [int(number)] * 2, "rule": rule} | terms

    def _repair(self, entry):
        hits = [{"hit": hit["hit"], "broken": self.is_true(hit)} for hit in entry.get("hits", [])]
        return {"id": entry["id"], "hits": hits, "revised": self.revise(entry)}
