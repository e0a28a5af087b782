"""Auditing the default model's 60 held-out photos, with nothing kept from an earlier run."""

from core.reproduce.experiment import held_out
from core.shortcuts.audit.running import reject_donors, run_audit
from explorer import bundled
from tests.benchmarks.harness import Row, caltech_folder, skipped, timed

_WORK = "Audit 60 pictures"


def rows(floor):
    if (folder := caltech_folder()) is None:
        return [skipped(_WORK, 3000, 1000)]
    model = bundled.load_model()
    photos, audits = held_out(folder, model), []

    def auditing():
        return floor.of_seconds(timed(lambda: audits.append(run_audit(photos, model))))

    first, again = auditing(), auditing()
    donor = audits[0].ranked()[0].exchanges[0].donor
    exchanges = sum(len(case.exchanges) for case in audits[0].cases) / len(audits[0].cases)
    return [
        Row(_WORK, again, 3000, 1000, note=f"{exchanges:.0f} exchanges a picture"),
        Row("The same, with the workers' start and any compilation", first),
        Row("Reject one donor", floor.of_seconds(timed(reject_donors, audits[0], [donor]))),
    ]
