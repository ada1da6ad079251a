"""The manual's pages, split into prose and fenced examples."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).parents[2]
_FENCE = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    file: str | None
    text: str
    quoted_output: str

    def __str__(self):
        return f"{self.page}:{self.line}"


@dataclass(frozen=True)
class Page:
    name: str  # its path from the root

    def __str__(self):
        return self.name

    @cached_property
    def text(self):
        return (ROOT / self.name).read_text("utf-8")

    @cached_property
    def prose(self):
        return _FENCE.sub("", self.text)

    @cached_property
    def examples(self):
        """A `text` block is no example of its own. Straight after another block, it quotes that one's output."""
        found = []
        for fence in _FENCE.finditer(self.text):
            following = _FENCE.match(self.text, fence.end() + 1)
            output = following[3] if following and following[1] == "text" else ""
            line = self.text.count("\n", 0, fence.start()) + 1
            if fence[1] != "text":
                found.append(Example(self.name, line, *fence.groups(), output))
        return found

    @cached_property
    def anchors(self):
        """As GitHub makes them from headings."""
        headings = re.findall(r"^#+ (.*)$", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    @cached_property
    def links(self):
        """The relative ones, each as a path and an anchor, which may be empty."""
        targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", self.prose)
        own = ROOT / self.name
        return [((own.parent / to).resolve() if to else own, anchor) for to, anchor in targets]


README, TUTORIAL = Page("README.md"), Page("docs/tutorial.md")
PAGES = [README, *(Page(str(p.relative_to(ROOT))) for p in sorted(ROOT.glob("docs/**/*.md")))]
EXAMPLES = [example for page in PAGES for example in page.examples]
