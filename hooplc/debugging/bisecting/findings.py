"""A rewrite as text, made in the process that has the rewrite."""

from cfg import Span
from cfg.diagnostics import source_line
from cfg.ir.spans import NOWHERE
from hoopl import Identity, Rewrite
from hooplc.debugging.bisecting.report import Finding
from hooplc.debugging.describing import change_of, reason_for, span_of


def finding_of(rewrite: Rewrite) -> Finding:
    span = span_of(rewrite.node)
    return _located(rewrite.identity, span)._replace(
        rule=rewrite.rule, change=change_of(rewrite), fact=reason_for(rewrite)
    )


def finding_from(identity: Identity) -> Finding:
    """All that can be said of a rewrite that kills the compiler."""
    origin = identity.position.origin
    return _located(identity, origin if isinstance(origin, Span) else NOWHERE)


def _located(identity: Identity, span: Span) -> Finding:
    return Finding(
        rule=identity.rule.partition("#")[0],
        stage=identity.stage,
        function=": ".join(map(str, identity.scope)),
        filename=span.filename,
        lineno=span.lineno,
        source=source_line(span).strip(),
    )
