import re

from snpbench import paths
from snpbench.config.base import NAME_PATTERN
from snpbench.versions import STAGE_VERSIONS
from snpbench.workflow import files
from snpbench.workflow.plan import Plan
from snpbench.workflow.resources import Needs, fixed
from snpbench.workflow.session import Session
from snpbench.workflow.targets import Targets

session = Session(workflow, config)
plan = Plan(session.settings)
targets = Targets(plan)
needs = Needs(plan, workflow)
downloads = files.Downloads(session.settings)

shell.prefix(session.shell_prefix())


def one_of(names):
    return "|".join(map(re.escape, sorted(names)))


wildcard_constraints:
    task="sign|slope",
    genome=one_of(session.settings.genomes),
    tissue=one_of(session.settings.tissues),
    length=r"\d+",
    encoder=one_of(plan.encoders()),
    view="pair|ref|diff",
    model=NAME_PATTERN,
    split="chromosome|random|grouped|chromosome_cv",
    seed=r"\d+",
    part="window|variant|all",
    shard=r"\d+",
    shards=r"\d+",
    key="[0-9a-f]{12}",


onstart:
    session.forget_planned_params()


onsuccess:
    session.announce_results()


onerror:
    session.explain_failures()
