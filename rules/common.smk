import re

from snpbench import paths
from snpbench.config.base import NAME_PATTERN
from snpbench.versions import STAGE_VERSIONS
from snpbench.workflow import files
from snpbench.workflow.invocation import Invocation
from snpbench.workflow.plan import Plan
from snpbench.workflow.resources import Needs, fixed
from snpbench.workflow.targets import Targets

invocation = Invocation(workflow, config)
plan = Plan(invocation.settings)
targets = Targets(plan)
needs = Needs(plan, workflow)
downloads = files.Downloads(invocation.settings)

shell.prefix(invocation.shell_prefix())


def one_of(names):
    return "|".join(map(re.escape, sorted(names)))


wildcard_constraints:
    task="sign|slope",
    genome=one_of(invocation.settings.genomes),
    tissue=one_of(invocation.settings.tissues),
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
    invocation.forget_planned_params()


onsuccess:
    invocation.announce_results()


onerror:
    invocation.explain_failures()
