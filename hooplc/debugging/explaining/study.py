"""All that is worked out from a recording, each part once, for both the text and the page."""

from functools import cached_property

from hooplc.debugging.explaining.code.copies import Origins
from hooplc.debugging.explaining.code.native import Native
from hooplc.debugging.explaining.code.optimised import Optimised
from hooplc.debugging.explaining.findings.checks import Emitted, Site, check_findings, sites_of
from hooplc.debugging.explaining.findings.costs import (
    container_findings,
    cost_findings,
    fusion_findings,
)
from hooplc.debugging.explaining.findings.finding import Finding, as_written
from hooplc.debugging.explaining.findings.loops import LoopFindings
from hooplc.debugging.explaining.recording import Recording
from hooplc.debugging.explaining.syntax import is_generated
from lower.llvm.emit import Emitter


class Study:
    """The analyses of a recording. Those of native code are None if there is none."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.recording)

    @cached_property
    def native(self) -> Native | None:
        module = self.recording.module
        return Native(self.recording, module, self.origins) if module else None

    @cached_property
    def emitter(self) -> Emitter | None:
        module = self.recording.module
        return Emitter(module) if module and self.recording.llvm_ir else None

    @cached_property
    def optimised(self) -> Optimised | None:
        return Optimised(self.emitter) if self.emitter and not self.recording.error else None

    @cached_property
    def sites(self) -> list[Site]:
        emitted = Emitted(self.native, self.optimised) if self.native else None
        return sites_of(self.recording, emitted)

    @cached_property
    def findings(self) -> list[Finding]:
        """What there is to say of each line: of loops first, and then of what costs most."""
        recording, checks = self.recording, list(check_findings(self.sites))
        if not self.native or not self.optimised:
            return checks
        others = [*cost_findings(recording, self.native), *checks, *fusion_findings(recording)]
        others = list(map(as_written, [*others, *container_findings(recording, self.native)]))
        loops = LoopFindings(recording, self.origins, self.native, self.optimised, others)
        found = dict.fromkeys([*map(as_written, loops), *others])
        return [each for each in found if not is_generated(each.span)]
