import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from made_up_results import settings_for, write_tables
from snpbench import paths
from snpbench.data.rows import KEY
from snpbench.report import style
from snpbench.report.case_study import write_case_study
from snpbench.report.page import write_report
from snpbench.storage import write_parquet, write_tsv

AWKWARD = "=1+1 </script><script>alert(1)</script> $\\frac$ \"a\" 'b'"


def layout_faults(figure):
    """The texts of a drawn figure that run off it or into each other."""
    figure.set_dpi(style.DPI)
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.texts)]
    for axes in figure.axes:
        texts += [axes._left_title, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis) if axes.axison else ():
            texts += [axis.label, *(tick.label1 for tick in axis._update_ticks())]
    boxes = [
        (t.get_text(), t.get_window_extent()) for t in texts if t.get_visible() and t.get_text()
    ]
    page = figure.bbox.padded(1)
    faults = [text for text, box in boxes if page.count_contains(box.corners()) < 4]
    for index, (text, box) in enumerate(boxes):
        faults += [(text, other) for other, near in boxes[:index] if box.padded(-1).overlaps(near)]
    return faults


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def plates():
    """Every figure that is saved from here on: its layout faults and its texts, by name."""
    seen, save = {}, style.Plate.save

    def watched(plate, folder):
        words = save(plate, folder)
        texts = [text.get_text() for axes in plate.figure.axes for text in axes.get_yticklabels()]
        seen[plate.name] = {"faults": layout_faults(plate.figure), "texts": texts}
        return words

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(style.Plate, "save", watched)
        yield seen


def write_annotation(folder, predictions):
    """A gene at each anchor, promoters on chr1, and a gene set planted on the largest effects."""
    anchors = predictions.drop_duplicates("anchor_id")
    lines = [
        f"{a.chrom}\t{a.anchor_pos}\t{a.anchor_pos + 9}\t{a.anchor_id}\t0\t+\n"
        for a in anchors.itertuples()
    ]
    (folder / "genes.bed").write_text("".join(lines) + "chr1\t10\t20\tFAR\t0\t+\n")
    (folder / "states.bed").write_text("1\t0\t90000000\tactive\n2\t0\t90000000\tquiet\n")
    largest = predictions.loc[predictions.prediction.abs().nlargest(16).index].anchor_id.unique()
    sets = {("planted", AWKWARD): [*largest, "FAR"], ("all", "NA"): anchors.anchor_id}
    text = "".join("\t".join([*key, *genes]) + "\n" for key, genes in sets.items())
    (folder / "sets.gmt").write_text(text)


@pytest.fixture(scope="session")
def full(tmp_path_factory, plates):
    """A report with every section, in which kmer alone knows something."""
    folder = tmp_path_factory.mktemp("full")
    tissues = {
        "CD4": {"anchor": "cpg", "lengths": [20001]},
        "Nerve_Tibial": {"lengths": [101, 2001], "simulated": True},
    }
    study = {"task": "slope", "tissue": "CD4", "length": 20001, "encoder": "kmer", "model": "svm"}
    study |= {"promoters": str(folder / "states.bed"), "promoter_states": "active"}
    study |= {"genes": str(folder / "genes.bed"), "gene_sets": str(folder / "sets.gmt")}
    settings = settings_for(
        tissues,
        encoders=["onehot", "kmer", "hyenadna"],
        encoder_options={"hyenadna": {"weights": "random"}},
        report={"title": AWKWARD, "compare_with_paper": True},
        case_study=study | {"enhancers": "https://user:secret@example.org/e.bed?token=secret"},
    )
    store = write_tables(
        folder / "results",
        settings,
        skill=lambda run: (
            0.7 * (run.encoder == "kmer" and run.tissue != "CD4")
            + 0.6 * (run.split == "random" and run.tissue == "CD4")
        ),
        size=(70, 3),
    )
    dropped = pd.DataFrame({"reason": ["odd"], "count": [3], "example": [AWKWARD]})
    write_tsv(store.path(paths.DATA, tissue="CD4") / "dropped.tsv", dropped)
    profile = {"encoder": ["onehot", "kmer"], "abundance": [4, 4.15], "untrained": False}
    profile |= {"differentiation": [0.004, 0.02], "cpu_seconds_per_base": [1e-7, 3e-6]}
    profile |= {"positional": [True, False], "functional": False, "semantic": [False, None]}
    write_tsv(store.table_path("encoder_profile"), pd.DataFrame(profile))

    run, rng = settings.run_of(settings.case_study), np.random.default_rng(0)
    predictions = store.predictions(run).merge(store.rows("CD4", 20001), on=KEY)
    write_annotation(folder, predictions)
    states = predictions.query("fold == 0").sample(frac=1, random_state=0)
    states = states[KEY].assign(input_0=states.slope, input_1=rng.normal(0, 0.01, len(states)))
    write_parquet(folder / "states.parquet", states.assign(hidden_0=states.input_1))
    inside = np.arange(4000) < 1000
    values = {"encoder": "hyenadna", "untrained": True, "inside": inside}
    write_parquet(
        folder / "bases.parquet", pd.DataFrame(values | {"value": rng.normal(inside * 2)})
    )
    write_case_study(settings, store.folder, folder / "states.parquet", [folder / "bases.parquet"])
    write_report(settings, store.folder)
    return settings, store
