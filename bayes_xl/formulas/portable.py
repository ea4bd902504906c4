"""Fallbacks: what a formula becomes in a spreadsheet that cannot call our functions."""

from bayes_xl.formulas.expressions import Dialect, Expr, Marked, Scope, Term, expr

NEEDS_ADDIN = "needs the add-in"  # what a cell shows when built-in functions cannot follow


class Fallback(Marked):
    """A formula that calls our functions, with a way to its value in built-in functions.

    `native` may give NEEDS_ADDIN for inputs beyond its reach, if this is a cell's whole value.
    With no `native`, it is the formula's own portable form, and the add-in is never called.
    """

    binding = 0

    def __init__(self, ours: Expr, native: Term | None = None) -> None:
        self.parts = (ours,) if native is None else (ours, expr(native))

    def text(self, scope: Scope) -> str:
        if scope.dialect is Dialect.PORTABLE or len(self.parts) == 1:
            return self.parts[-1].text(scope._replace(dialect=Dialect.PORTABLE))
        return self.parts[0].text(scope)


class Stored(Marked):
    """A part of a column's formula that the portable dialect stores. The rest stays live."""

    binding = 0

    def __init__(self, part: Expr) -> None:
        self.parts = (part,)

    def text(self, scope: Scope) -> str:
        (part,) = self.parts
        if scope.dialect is Dialect.PORTABLE and scope.store and not part.is_portable:
            part = scope.store(part)
        return part.text(scope)
