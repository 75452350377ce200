"""Counting what a mask changes, and refusing text whose words it does not know."""

from collections import Counter

from pathgen.errors import PathgenError, counted, warn


class Changes:
    """Of one pass over a dataset."""

    def __init__(self) -> None:
        self.counts = Counter(instructions=0, instructions_changed=0, tokens=0, tokens_changed=0)
        self.has_known_text = False
        self._texts = self._foreign = 0
        self._is_sure = False
        self._first_foreign = ""
        self._languages: Counter[str] = Counter()

    def add(self, tokens: int, changed: int) -> None:
        self.counts.update(instructions=1, instructions_changed=1 if changed else 0)
        self.counts.update(tokens=tokens, tokens_changed=changed)
        self._texts += tokens > 0

    def add_foreign(self, instr_id: str, language: str | None, is_sure: bool) -> None:
        """Of a text that was added, and whose words the mask does not know."""
        self._foreign += 1
        self._is_sure |= is_sure
        self._first_foreign = self._first_foreign or instr_id
        self._languages.update([language] if language else [])

    def report(self, source: str, mask: str) -> None:
        """Words that a mask missed would make an agent seem to do without them."""
        remedy = (
            f"`mask={mask}` knows only English. Keep the English records or, if a template worded "
            "them, keep its .meta.json beside the file."
        )
        # Terse English can look foreign too, so a few such texts are masked like the rest.
        if self._is_sure or 10 * self._foreign > self._texts:
            named = ", ".join(f"{name}: {count:,}" for name, count in self._languages.items())
            raise PathgenError(
                f"{source} has {counted(self._foreign, 'instruction')} of {self._texts:,} in "
                f"another language{named and f' ({named})'}, such as {self._first_foreign}. "
                + remedy
            )
        if not self.counts["instructions_changed"]:
            if self._texts and not self.has_known_text:
                raise PathgenError(f"{source} has no everyday English word. {remedy}")
            warn(f"`mask={mask}` changed no instruction of {source}: none has such a word.")
