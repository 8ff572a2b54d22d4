"""The doctor's report."""

from dataclasses import dataclass, field


@dataclass
class Findings:
    lines: list[tuple[str, str]] = field(default_factory=list)

    def ok(self, text: str) -> None:
        self.lines.append(("ok", text))

    def note(self, text: str) -> None:
        """Add something with which the robot would follow, but not at its best."""
        self.lines.append(("note", text))

    def problem(self, text: str) -> None:
        """Add something that would stop it. `text` gives the cause and then the fix."""
        if ("PROBLEM", text) not in self.lines:
            self.lines.append(("PROBLEM", text))

    @property
    def problems(self) -> int:
        return sum(level == "PROBLEM" for level, _ in self.lines)

    def __str__(self) -> str:
        count = self.problems
        verdict = {0: "no problem found", 1: "1 problem"}.get(count, f"{count} problems")
        return "\n".join([*(f"{level:8}{text}" for level, text in self.lines), verdict])
